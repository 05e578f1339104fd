// The mma kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <array>

#include "core/dtype.hpp"
#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

struct MmaTile {
  Dtype dtype;
  int rows, columns;
  /// A warp has this many rows, by 32 columns.
  int warp_rows;
  int stages;
  /// The compiler must leave registers for this many on an SM.
  int least_blocks;
  BlockCost cost;
};

inline constexpr auto kMmaTiles = std::to_array<MmaTile>({
    {Dtype::kFp64, 128, 128, 64, 3, 1, {2020, 11400}},
    {Dtype::kFp64, 128, 64, 64, 4, 2, {1045, 2900, 2, 0.17}},
    {Dtype::kFp64, 64, 64, 32, 4, 3, {556, 1300, 3, 0.27}},
    {Dtype::kTf32, 128, 128, 64, 3, 1, {1100, 2000, 2, 0.25}},
    {Dtype::kFp16, 128, 128, 64, 3, 1, {1100, 2000, 2, 0.25}},
    {Dtype::kBf16, 128, 128, 64, 3, 1, {1100, 2000, 2, 0.25}},
    {Dtype::kInt8, 128, 128, 64, 3, 1, {1100, 2000, 2, 0.25}},
});

}  // namespace gemmflops::gpu
