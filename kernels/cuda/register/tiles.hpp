// The register kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <array>

#include "core/dtype.hpp"
#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

struct RegisterTile {
  Dtype dtype;
  int rows, columns, depth;
  /// One thread's accumulators.
  int thread_rows, thread_columns;
  /// The compiler must leave registers for this many on an SM.
  int least_blocks;
  BlockCost cost;
};

inline constexpr auto kRegisterTiles = std::to_array<RegisterTile>({
    {Dtype::kFp32, 128, 256, 8, 8, 16, 1, {2420, 7600}},
    {Dtype::kFp32, 128, 64, 8, 8, 8, 3, {665, 1450, 3, 0.37}},
    {Dtype::kFp32, 64, 128, 8, 8, 8, 3, {665, 1500, 3, 0.37}},
    {Dtype::kFp32, 16, 128, 32, 4, 4, 2, {995, 1650, 4, 0.13}},
    {Dtype::kFp64, 128, 64, 8, 8, 4, 1, {1460, 1000}},
});

}  // namespace gemmflops::gpu
