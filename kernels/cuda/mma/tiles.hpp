// The mma kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <array>

#include "kernels/cuda/tiling/cluster_sum.hpp"

namespace gemmflops::gpu {

inline constexpr int kMmaWarpColumns = 32;

struct MmaTile {
  Dtype dtype;
  int rows, columns;
  int warp_rows;
  int stages;
  /// The compiler must leave registers for this many on an SM.
  int blocks_per_sm;

  [[nodiscard]] constexpr int depth() const {
    return 128 / static_cast<int>(size_of(describe(dtype).input));
  }
  [[nodiscard]] constexpr int threads() const {
    return 32 * (columns / kMmaWarpColumns) * (rows / warp_rows);
  }
  [[nodiscard]] constexpr int shared_bytes() const { return stages * (rows + columns) * 128; }
  /// The narrower types have wgmma for their long products.
  [[nodiscard]] constexpr bool has_stream_k() const {
    return dtype == Dtype::kFp64 && blocks_per_sm == 1;
  }
  [[nodiscard]] constexpr bool sums_in_cluster() const {
    return cluster_sum_bytes(rows, columns, size_of(describe(dtype).sum)) <= shared_bytes();
  }
};

inline constexpr auto kMmaTiles = std::to_array<MmaTile>({
    {Dtype::kFp64, 128, 128, 64, 3, 1},
    {Dtype::kFp64, 128, 64, 64, 4, 2},
    {Dtype::kFp64, 64, 64, 32, 4, 3},
    {Dtype::kFp64, 32, 64, 16, 4, 4},
    {Dtype::kFp64, 32, 32, 16, 4, 6},
    {Dtype::kFp64, 16, 128, 16, 4, 3},
    {Dtype::kTf32, 128, 128, 64, 3, 1},
    {Dtype::kTf32, 64, 128, 64, 4, 2},
    {Dtype::kTf32, 32, 64, 16, 4, 4},
    {Dtype::kFp16, 128, 128, 64, 3, 1},
    {Dtype::kBf16, 128, 128, 64, 3, 1},
    {Dtype::kInt8, 128, 128, 64, 3, 1},
});

}  // namespace gemmflops::gpu
