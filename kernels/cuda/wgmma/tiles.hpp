// What the wgmma kernel and the rule that chooses its tiling must agree on.
#pragma once

#include <array>

#include "kernels/cuda/tiling/schedule.hpp"

namespace gemmflops::gpu {

struct WgmmaTile {
  int rows = 0;
  int columns = 0;
  /// Each tile costs build time, so the sizes in between are for the types most used.
  bool for_every_type = false;

  [[nodiscard]] constexpr bool serves(Dtype dtype) const {
    return for_every_type || dtype == Dtype::kFp16 || dtype == Dtype::kBf16;
  }

  /// A tail pays on long products only, and those go to the large tiles.
  [[nodiscard]] constexpr bool splits_tail() const { return rows * columns >= 128 * 192; }

  /// A warp sends its rows of C in chunks of this width.
  [[nodiscard]] constexpr int chunk_bytes(Index output_size) const {
    return columns * output_size % 128 == 0 && rows < 192 ? 128 : 64;
  }
};

inline constexpr auto kWgmmaTiles = std::to_array<WgmmaTile>({
    {192, 192},
    {192, 128},
    {192, 96},
    {128, 256, true},
    {128, 192, true},
    {128, 160},
    {128, 128, true},
    {128, 96},
    {128, 64},
    {64, 192},
    {64, 128, true},
    {64, 64, true},
});

/// The SMs that the tiling's clusters can be expected to cover. Those of four strand 12 of an
/// H100's 132.
inline int sms_in_clusters(const Tiling& tiling, int sms) {
  return tiling.cluster_blocks() == 4 ? sms * 10 / 11 : sms;
}

/// The stranded SMs get their work from a second launch: see WgmmaGrid.
inline bool expects_second_launch(const Problem& problem, const Tiling& tiling, int sms) {
  const int shares = tiling.tail.tiles * tiling.tail.shares * tiling.cluster_blocks();
  return tiling.cluster_blocks() == 4 &&
         tiling.blocks(problem) + shares > sms_in_clusters(tiling, sms);
}

/// Blocks that start before this kernel ends go to the SMs that it leaves idle. Where those are
/// few, the blocks that add up a split k would crowd on them, so they are held back.
inline bool reduces_late(const Tiling& tiling, Index blocks, int sms) {
  return tiling.splits > 1 && blocks * 8 > Index{sms} * 5;
}

}  // namespace gemmflops::gpu
