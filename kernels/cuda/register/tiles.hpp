// The register kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/cuda/tiling/cluster_sum.hpp"

namespace gemmflops::gpu {

struct RegisterTile {
  Dtype dtype;
  int rows, columns, step_depth;
  /// One thread's accumulators.
  int thread_rows, thread_columns;
  /// The compiler must leave registers for this many on an SM.
  int blocks_per_sm;

  [[nodiscard]] constexpr int depth() const { return step_depth; }
  [[nodiscard]] constexpr int threads() const {
    return rows / thread_rows * (columns / thread_columns);
  }
  /// Two stages with padded lines, or the sums.
  [[nodiscard]] constexpr int shared_bytes() const {
    const Index size = size_of(describe(dtype).sum);
    const int stages = 2 * step_depth * (rows + columns + 8) * static_cast<int>(size);
    return std::max(stages, sums_in_cluster() ? cluster_sum_bytes(rows, columns, size) : 0);
  }
  /// Where an SM holds several blocks, the last wave is short enough as it is.
  [[nodiscard]] constexpr bool has_stream_k() const { return blocks_per_sm == 1; }
  /// The sums must fit static shared memory.
  [[nodiscard]] constexpr bool sums_in_cluster() const {
    return cluster_sum_bytes(rows, columns, size_of(describe(dtype).sum)) <= 48 * 1024;
  }
};

inline constexpr auto kRegisterTiles = std::to_array<RegisterTile>({
    {Dtype::kFp32, 128, 256, 8, 8, 16, 1},
    {Dtype::kFp32, 128, 128, 8, 8, 8, 2},
    {Dtype::kFp32, 128, 64, 8, 8, 8, 3},
    {Dtype::kFp32, 64, 128, 8, 8, 8, 3},
    {Dtype::kFp32, 64, 64, 16, 4, 8, 4},
    {Dtype::kFp32, 32, 128, 16, 4, 8, 4},
    {Dtype::kFp64, 128, 64, 8, 8, 4, 1},
});

/// Whether it can read A and B 16 bytes at a time. An expert's first row can lie anywhere in a
/// pack.
inline bool reads_whole_packs(const Problem& problem) {
  const auto is_aligned = [](const MatrixDesc& matrix) {
    return (matrix.stride | matrix.line_length()) % 4 == 0;
  };
  return is_aligned(problem.a()) && is_aligned(problem.b()) &&
         (problem.experts == 1 || problem.a().k_major);
}

}  // namespace gemmflops::gpu
