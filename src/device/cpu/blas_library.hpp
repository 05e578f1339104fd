// Whichever BLAS was linked.
#pragma once

#include <optional>
#include <string>

namespace gemmflops {

/// With its version and kernel family, where it tells them.
std::string blas_name();

/// Gives the number that it will use, which is `threads` where it doesn't tell.
int start_blas_threads(int threads);

/// Of the kernels that it has chosen, where that is known.
std::optional<int> blas_vector_bits();

}  // namespace gemmflops
