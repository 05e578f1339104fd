// The gemv kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <array>

#include "core/dtype.hpp"

namespace gemmflops::gpu {

struct GemvTile {
  Dtype dtype;
  int rows, columns;
  int stages;
  int blocks_per_sm;

  [[nodiscard]] static constexpr int depth() { return 32; }
  /// A thread has two columns.
  [[nodiscard]] constexpr int threads() const { return columns / 2; }
  /// A's lines come in eights, which is what the block loads at once.
  [[nodiscard]] constexpr int a_lines() const { return rows < 8 ? 8 : rows; }
  [[nodiscard]] constexpr int shared_bytes() const { return stages * (a_lines() + columns) * 128; }
  [[nodiscard]] static constexpr bool has_stream_k() { return false; }
  [[nodiscard]] static constexpr bool sums_in_cluster() { return true; }
};

inline constexpr auto kGemvTiles = std::to_array<GemvTile>({
    {Dtype::kFp32, 2, 128, 3, 4},
    {Dtype::kFp32, 8, 128, 3, 4},
    {Dtype::kFp32, 16, 128, 3, 4},
});

}  // namespace gemmflops::gpu
