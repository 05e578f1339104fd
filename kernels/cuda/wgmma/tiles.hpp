// What the wgmma kernel and the rule that chooses its tiling must agree on.
#pragma once

#include <array>

#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

/// A product, with A and B as they lie when the kernel reads them.
struct WgmmaProduct {
  Problem problem;
  MatrixDesc a;
  MatrixDesc b;
};

constexpr Arithmetic wgmma_arithmetic(Dtype dtype) {
  return dtype == Dtype::kFp8 ? Arithmetic::kPromoted : Arithmetic::kNative;
}

/// The rows that a tile loads for itself. TMA is slow to fill in missing ones, and whatever lies in
/// their place only reaches rows of C that don't exist.
inline int rows_loaded(const MatrixDesc& operand, int tile_side, int sharers) {
  const bool is_short = operand.k_major && sharers == 1 && operand.side < tile_side;
  return is_short ? static_cast<int>(operand.side) : tile_side;
}

struct WgmmaTile {
  int rows = 0;
  int columns = 0;
  /// Each tile costs build time, so the sizes in between are for the types most used.
  bool for_every_type = false;

  [[nodiscard]] constexpr bool serves(Dtype dtype) const {
    return for_every_type || dtype == Dtype::kFp16 || dtype == Dtype::kBf16;
  }

  /// Stream-K pays on long products only, and those go to the large tiles.
  [[nodiscard]] constexpr bool has_stream_k() const { return rows * columns >= 128 * 192; }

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
  const int shares = tiling.stream_k.tiles * tiling.stream_k.shares * tiling.cluster_blocks();
  return tiling.cluster_blocks() == 4 &&
         tiling.blocks(problem) + shares > sms_in_clusters(tiling, sms);
}

/// Under PDL, the next kernel's blocks go to the SMs that this one leaves idle. Where those are
/// few, the blocks of split-K's reduction would crowd on them, so they are held back.
inline bool reduces_late(const Tiling& tiling, Index blocks, int sms) {
  return tiling.splits > 1 && blocks * 8 > Index{sms} * 5;
}

}  // namespace gemmflops::gpu
