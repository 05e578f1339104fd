#include "device/cuda/cublas_library.hpp"

#include <dlfcn.h>

#include <string>

#include "util/errors.hpp"

namespace gemmflops {

void* cublas_symbol(const char* name) {
  static const std::string kLibrary = "libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR);
  // Never unloaded: it has handlers that run at exit.
  static void* const kHandle = dlopen(kLibrary.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = kHandle == nullptr ? nullptr : dlsym(kHandle, name);
  if (symbol == nullptr)
    throw Unsupported(kLibrary +
                      " won't load; install cuBLAS, or add its folder to LD_LIBRARY_PATH");
  return symbol;
}

}  // namespace gemmflops
