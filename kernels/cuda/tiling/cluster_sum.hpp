#pragma once

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// The sums from one row to the next, as a tile waits in shared memory for sum_in_cluster. The
/// padding puts the rows that a warp writes together into different banks.
GEMMFLOPS_HOST_DEVICE constexpr int cluster_sum_pitch(int columns) {
  return round_up(columns, 16) + 8;
}

constexpr int cluster_sum_bytes(int rows, int columns, Index sum_size) {
  return rows * cluster_sum_pitch(columns) * static_cast<int>(sum_size);
}

}  // namespace gemmflops::gpu
