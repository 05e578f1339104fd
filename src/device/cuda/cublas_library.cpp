#include "device/cuda/cublas_library.hpp"

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "util/errors.hpp"

namespace gemmflops {

namespace {

class Library {
 public:
  // Never unloaded: it has handlers that run at exit.
  explicit Library(const std::string& stem)
      : file_(stem + ".so." + std::to_string(CUBLAS_VER_MAJOR)),
        handle_(dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  [[nodiscard]] void* symbol(const char* name) const {
    void* symbol = handle_ == nullptr ? nullptr : dlsym(handle_, name);
    if (symbol == nullptr)
      throw Unsupported(file_ +
                        " won't load; install cuBLAS, or add its folder to LD_LIBRARY_PATH");
    return symbol;
  }

 private:
  std::string file_;
  void* handle_;
};

}  // namespace

void* cublas_symbol(const char* name) {
  static const Library kLt("libcublasLt");
  if (std::string_view(name).starts_with("cublasLt")) return kLt.symbol(name);
  static const Library kClassic("libcublas");
  return kClassic.symbol(name);
}

}  // namespace gemmflops
