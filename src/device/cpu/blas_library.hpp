// Whichever BLAS was linked. OpenBLAS's own functions are looked up at run time.
#pragma once

#include <string>

namespace gemmflops {

/// The library that was loaded: its version and kernel family where it tells them.
std::string describe_blas();

void set_blas_threads(int threads);

}  // namespace gemmflops
