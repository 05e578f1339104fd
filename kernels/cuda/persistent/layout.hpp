// What the persistent kernels and the rule that chooses their tilings must agree on.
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

/// Of dmma's and ffma's tiles. A warpgroup has 32 or 64 of the rows.
inline constexpr std::array kWarpTileHeights{32, 64, 96, 128};

/// Two warps share such a tile's columns by strips. The warpgroups even out each other's unequal
/// shares only if they are equally high.
constexpr int warp_tile_width_step(int rows, int strip) {
  return rows == 2 * kWarpgroupRows ? strip : 2 * strip;
}

/// An MN-major tile comes in blocks of this many rows: a line's worth, or in 16 bits half of one.
GEMMFLOPS_HOST_DEVICE constexpr int mn_block(int side, Index element_bytes = 2) {
  return element_bytes == 2 && side % 64 != 0 ? 32 : kLineBytes / static_cast<int>(element_bytes);
}

/// The warpgroups that multiply. In ffma a scheduler needs two warps to keep its multiply-adds
/// going, so up to 64 rows two warpgroups lie side by side.
constexpr int consumers_of(const Tiling& tiling) {
  return tiling.kernel == NativeKernel::kFfma ? 2 : ceil_div(tiling.rows, kWarpgroupRows);
}

/// Stream-K pays on long products only, and those go to the large blocks.
GEMMFLOPS_HOST_DEVICE constexpr bool has_stream_k(int consumers) { return consumers > 1; }

inline constexpr int kFewTiles = 3;

/// Whether blocks write their tiles with plain stores: see writer.cuh. In a block that has its SM
/// to itself, a single step is too short to hide the tile before.
inline bool prefers_plain_stores(const Problem& product, const Tiling& tiling, double waves) {
  if (tiling.is_ping_pong) return false;
  return waves <= kFewTiles || (tiling.kernel == NativeKernel::kWgmma && consumers_of(tiling) > 1 &&
                                tiling.steps(product) == 1);
}

/// Up to this many, the host lists all the pieces: see table.hpp.
inline constexpr int kFewWaves = 7;

/// Whether workers take their pieces from a queue: see queue.cuh. Few waves leave too little to
/// even out. wgmma's long tiles are all as fast, and gain more by keeping their neighbours.
inline bool uses_queue(const Problem& product, const Tiling& tiling, double waves) {
  constexpr int kLongSteps = 8;
  // ptxas knows st.async from CUDA 12.1.
  if (GEMMFLOPS_CUDA_VERSION / 10 == 1200) return false;
  const bool is_even = tiling.kernel == NativeKernel::kWgmma && product.experts == 1 &&
                       tiling.steps(product) >= kLongSteps;
  return waves > kFewWaves && !is_even && tiling.stream_k.tiles == 0;
}

/// A warp sends its rows of C in chunks of this width, through two buffers.
GEMMFLOPS_HOST_DEVICE constexpr int chunk_bytes(int rows) { return rows < 192 ? 128 : 64; }
GEMMFLOPS_HOST_DEVICE constexpr int staging_bytes(int consumers) {
  return 2 * consumers * kWarpgroupRows * chunk_bytes(consumers * kWarpgroupRows);
}

/// A chunk of Cᵀ leaves a warp as this many whole lines of C: see wgmma/transposed_writer.cuh.
GEMMFLOPS_HOST_DEVICE constexpr int chunk_lines(int rows) {
  return kWarpRows * chunk_bytes(rows) / kLineBytes;
}

/// The most columns that, wherever a tile starts, lie in one of B's scale blocks.
GEMMFLOPS_HOST_DEVICE constexpr int scale_group(int width) {
  return width % kScaleBlock == 0 ? kScaleBlock : width & -width;
}

/// A stage's block scales: one for each row, then one for each group of columns.
GEMMFLOPS_HOST_DEVICE constexpr int stage_scale_bytes(int rows) { return 4 * (rows + 8); }

/// Whether a wgmma tile's bias and scales wait for the epilogue in shared memory. Half-SM blocks
/// hide each other's epilogues, and block scales leave no room.
GEMMFLOPS_HOST_DEVICE constexpr bool stages_vectors(Arithmetic arithmetic, int rows) {
  return rows > kWarpgroupRows && arithmetic != Arithmetic::kBlockScaled &&
         arithmetic != Arithmetic::kTurned;
}
/// Two barriers and the next piece; then floats for the bias, the columns' scales and the rows'.
inline constexpr int kMailboxBytes = 64;
inline constexpr int kVectorBytes = 4 * (256 + 256 + 128);
/// Two barriers and a piece's number: see queue.cuh.
inline constexpr int kQueueBytes = 32;

/// A block's shared memory: the epilogue's buffers, the stages, their scales, the queue's word, the
/// mailbox, and the stages' barriers. The swizzle follows address bits, and the first two start on
/// its period of 1024 bytes.
struct SharedLayout {
  static constexpr int kMostBytes = 227 * 1024;
  static constexpr int kMostStages = 16;
  /// The barriers lie in rows, each with one for every stage: `full`, then `empty`. Before them is
  /// ffma's `transposed`.
  static constexpr int kBarrierRowBytes = 8 * kMostStages;
  static constexpr int kBarrierBytes = 2 * kBarrierRowBytes;

  explicit SharedLayout(const Tiling& tiling)
      : stage_bytes((tiling.rows + tiling.columns) * kLineBytes) {
    const int staging = staging_bytes(consumers_of(tiling));
    // The system takes 1 KiB of the SM's 228 for each block.
    const int room = (kMostBytes + 1024) / tiling.blocks_per_sm - 1024 - kBarrierBytes - staging;
    const int scales =
        tiling.arithmetic == Arithmetic::kBlockScaled ? stage_scale_bytes(tiling.rows) : 0;
    const bool has_vectors =
        tiling.kernel == NativeKernel::kWgmma && stages_vectors(tiling.arithmetic, tiling.rows);
    const int mailbox = kMailboxBytes + (has_vectors ? kVectorBytes : 0);
    const int transposed = tiling.kernel == NativeKernel::kFfma ? kBarrierRowBytes : 0;
    stages =
        std::min((room - kQueueBytes - mailbox - transposed) / (stage_bytes + scales), kMostStages);
    scales_offset = staging + stages * stage_bytes;
    mailbox_offset = scales_offset + stages * scales + kQueueBytes;
    barriers_offset = mailbox_offset + mailbox + transposed;
  }

  [[nodiscard]] int bytes() const { return barriers_offset + kBarrierBytes; }

  int stage_bytes;
  int stages;
  int scales_offset;
  int mailbox_offset;
  int barriers_offset;
};

}  // namespace gemmflops::gpu
