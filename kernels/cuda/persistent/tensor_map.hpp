#pragma once

#include <cuda.h>

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// Describes a batch of matrices to TMA, which then moves boxes of
/// `box_lines` lines of `box_bytes` (64 or 128).
CUtensorMap make_tensor_map(const void* first, const MatrixDesc& matrices, int box_bytes,
                            int box_lines, bool swizzles = true);

}  // namespace gemmflops::gpu
