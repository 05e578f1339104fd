// cuBLASLt is loaded when first used: linked, it would add 200 MB to every command, and `report`,
// `compare` and `check` would not start on a machine without the CUDA Toolkit.
#pragma once

#include <cublasLt.h>

namespace gemmflops {

/// From cuBLASLt or, for a name without its prefix, from cuBLAS. Throws Unsupported if the library
/// won't load.
void* cublas_symbol(const char* name);

#define CUBLAS(function) \
  reinterpret_cast<decltype(&(function))>(::gemmflops::cublas_symbol(#function))

}  // namespace gemmflops
