// What the wgmma kernel and the rule that chooses its tiling must agree on. The kernel is compiled
// for each height, and has a main loop for each width.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/cuda/tiling/cluster_sum.hpp"
#include "kernels/cuda/tiling/repacking.hpp"

namespace gemmflops::gpu {

inline constexpr int kLineBytes = 128;
inline constexpr int kWarpgroupRows = 64;
inline constexpr int kWarpRows = 16;
inline constexpr int kWidthStep = 16;

inline constexpr std::array kWgmmaHeights{64, 128, 192};

constexpr Arithmetic wgmma_arithmetic(Dtype dtype, Scale scale = Scale::kNone) {
  if (scale == Scale::kBlock) return Arithmetic::kBlockScaled;
  return is_fp8(dtype) && dtype != Dtype::kFp8Fast ? Arithmetic::kPromoted : Arithmetic::kNative;
}

/// What the registers have room for. 0 for a height that the arithmetic doesn't have.
GEMMFLOPS_HOST_DEVICE constexpr int widest_tile(Arithmetic arithmetic, Scalar input, int rows) {
  // Each height costs build time, so the third is for the types most used.
  if (rows == 192) return arithmetic == Arithmetic::kNative && size_of(input) == 2 ? 192 : 0;
  // An instruction must fit the 128 registers that a half-SM block starts with.
  return rows == 64 ? 192 : 256;
}

/// A promoted tile that is wider has registers for only half a second set of sums.
GEMMFLOPS_HOST_DEVICE constexpr int promoted_parts(int width) { return width > 160 ? 2 : 1; }

/// The most columns that, wherever a tile starts, lie in one of B's scale blocks.
GEMMFLOPS_HOST_DEVICE constexpr int scale_group(int width) {
  return width % kScaleBlock == 0 ? kScaleBlock : width & -width;
}

/// Each takes a thread two registers.
inline constexpr int kMostScaleGroups = 5;

/// An MN-major tile comes in blocks of this many rows.
GEMMFLOPS_HOST_DEVICE constexpr int mn_block(int side, Index element_bytes = 2) {
  return side % 64 == 0 && element_bytes == 2 ? 64 : 32;
}

/// ptxas gives each width's loop its own registers for a left operand, so those get fewer widths.
GEMMFLOPS_HOST_DEVICE constexpr int width_step(Arithmetic arithmetic) {
  return turns(arithmetic) ? 32 : kWidthStep;
}

GEMMFLOPS_HOST_DEVICE constexpr bool has_width(Arithmetic arithmetic, int width,
                                               bool b_is_k_major = true) {
  const bool in_halves = promotes(arithmetic) && promoted_parts(width) == 2;
  if (width % (in_halves || !b_is_k_major ? 32 : width_step(arithmetic)) != 0) return false;
  return arithmetic != Arithmetic::kBlockScaled || width / scale_group(width) <= kMostScaleGroups;
}

/// Stream-K pays on long products only, and those go to the high tiles.
GEMMFLOPS_HOST_DEVICE constexpr bool has_stream_k(int rows) { return rows >= 128; }

/// A block with no more tiles than this writes them with plain stores: see writer.cuh.
inline constexpr int kFewTiles = 3;

/// A warp sends its rows of C in chunks of this width, through two buffers.
GEMMFLOPS_HOST_DEVICE constexpr int chunk_bytes(int rows) { return rows < 192 ? 128 : 64; }
GEMMFLOPS_HOST_DEVICE constexpr int staging_bytes(int rows) { return 2 * rows * chunk_bytes(rows); }

/// A stage's block scales: one for each row, then one for each group of columns.
GEMMFLOPS_HOST_DEVICE constexpr int stage_scale_bytes(int rows) { return 4 * (rows + 8); }

/// Whether a tile's bias and scales wait for the epilogue in shared memory. Half-SM blocks hide
/// each other's epilogues, and block scales leave no room.
GEMMFLOPS_HOST_DEVICE constexpr bool stages_vectors(Arithmetic arithmetic, int rows) {
  return rows > kWarpgroupRows && arithmetic != Arithmetic::kBlockScaled && !turns(arithmetic);
}
/// Two barriers and the next piece; then floats for the bias, the columns' scales and the rows'.
inline constexpr int kMailboxBytes = 64;
inline constexpr int kVectorBytes = 4 * (256 + 256 + 128);

/// A block's shared memory: the epilogue's buffers, the stages, their scales, the mailbox, and the
/// stages' barriers.
/// The swizzle follows address bits, and the first two start on its period of 1024 bytes.
struct SharedLayout {
  static constexpr int kMostBytes = 227 * 1024;
  static constexpr int kMostStages = 16;
  static constexpr int kBarrierBytes = 2 * 8 * kMostStages;

  explicit SharedLayout(const Tiling& tiling)
      : stage_bytes((tiling.rows + tiling.columns) * kLineBytes) {
    // The system takes 1 KiB of the SM's 228 for each block.
    const int room = (kMostBytes + 1024) / tiling.blocks_per_sm - 1024 - kBarrierBytes -
                     staging_bytes(tiling.rows);
    const int scales =
        tiling.arithmetic == Arithmetic::kBlockScaled ? stage_scale_bytes(tiling.rows) : 0;
    const int mailbox =
        kMailboxBytes + (stages_vectors(tiling.arithmetic, tiling.rows) ? kVectorBytes : 0);
    stages = std::min((room - mailbox) / (stage_bytes + scales), kMostStages);
    scales_offset = staging_bytes(tiling.rows) + stages * stage_bytes;
    mailbox_offset = scales_offset + stages * scales;
    barriers_offset = mailbox_offset + mailbox;
  }

  [[nodiscard]] int bytes() const { return barriers_offset + kBarrierBytes; }

  int stage_bytes;
  int stages;
  int scales_offset;
  int mailbox_offset;
  int barriers_offset;
};

}  // namespace gemmflops::gpu
