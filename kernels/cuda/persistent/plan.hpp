// All that the shape and the tiling decide of a launch of a persistent kernel.
#pragma once

#include "kernels/cuda/persistent/layout.hpp"
#include "kernels/cuda/ptx/box.hpp"
#include "kernels/cuda/tiling/occupancy.hpp"
#include "kernels/cuda/tiling/rotation.hpp"

namespace gemmflops::gpu {

struct TableLine;

/// The blocks of one launch. A cluster lies within one group of SMs, so those of four strand some.
/// A second launch puts pairs on these, and two of its pairs do the work of one cluster.
struct PersistentGrid {
  /// Its place among the blocks of both launches.
  unsigned first_block;
  /// The clusters of the tiling, in both launches.
  unsigned workers;
  /// The blocks that load a tile of A together, and one of B.
  unsigned sharers_of_a;
  unsigned sharers_of_b;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE bool is_second() const { return first_block > 0; }

  /// The second launch, which begins at `block`.
  [[nodiscard]] PersistentGrid in_pairs(unsigned block) const {
    return {block, workers, std::max(sharers_of_a / 2, 1U), std::min(sharers_of_b, 2U)};
  }
};

/// How TMA loads one block's part of a tile of A or B: in one box if it is K-major, and otherwise
/// in one for each of its blocks of rows. Blocks that share the tile each load a part of every box.
///
/// TMA is slow to fill in rows beyond the edge, and whatever lies in their place only reaches parts
/// of C that don't exist. So the last tile leaves out its last boxes, or has a map with a short
/// one.
struct LoadPlan {
  int tile_side;
  int box_rows;
  bool k_major;
  bool has_edge_map;
  ptx::Eviction eviction;
};

/// Dynamic tile scheduling, from each worker's third piece on: see queue.cuh.
struct TileQueue {
  /// Zero between launches.
  struct Counters {
    unsigned tickets;
    unsigned finished;
  };
  Counters* counters;
  /// Those of the first launch. The pairs of a second one can't agree on a ticket, so they keep
  /// their places in each wave.
  Divisor workers;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned piece_of(unsigned ticket, unsigned wave) const {
    return (2 + ticket / workers) * wave + ticket % workers;
  }
};

/// Where a block's pieces come from, after its first: table.hpp, walk.hpp or queue.cuh.
enum class PieceSource : std::uint8_t { kTable, kWalk, kQueue };

/// The first read of each 64 bytes of arguments stalls a warp for some 130 cycles. So what the
/// first loads need lies in the first 48, which share those with the driver's own.
struct PersistentPlan {
  /// Null with experts.
  const TableLine* table;
  SharedLayout shared;
  PersistentGrid grid;
  std::uint8_t cluster_down;
  std::uint8_t cluster_across;
  PieceSource source;
  /// The pieces that the table has room for, for each block.
  std::uint8_t table_waves;
  unsigned cluster_splits;
  int depth;
  /// Of A and of B.
  LoadPlan loads[2];
  TileScheduler scheduler;
  unsigned rotation;
  /// `grid.workers` again: the first 48 bytes have no room for a Divisor.
  Divisor wave;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE bool has_queue() const {
    return source == PieceSource::kQueue;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE int rows() const { return loads[0].tile_side; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE int columns() const { return loads[1].tile_side; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE bool has_k_major_operand() const {
    return loads[0].k_major || loads[1].k_major;
  }
  /// The blocks that fill each other's stages, as launched.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned multicast_blocks() const {
    return grid.sharers_of_a * grid.sharers_of_b;
  }
};

/// What nothing reads again makes room in L2 for the rest.
inline ptx::Eviction eviction(bool is_read_again) {
  return is_read_again ? ptx::Eviction::kNormal : ptx::Eviction::kFirst;
}

/// An expert's rows can end anywhere, so no one box fits all their last tiles.
inline LoadPlan plan_loads(const MatrixDesc& operand, int side, bool ends_anywhere, bool is_kept) {
  return {side, operand.k_major ? side : mn_block(side, operand.element_bytes()), operand.k_major,
          operand.k_major && !ends_anywhere, eviction(is_kept)};
}

/// Of the product `as_multiplied`, and so far without its table.
inline PersistentPlan plan_of(const Problem& product, const Tiling& tiling,
                              const KernelInputs& inputs, const PersistentGrid& grid) {
  const bool reads_a_again = product.n > Index{tiling.columns} * tiling.cluster_across;
  // An expert may have twice its share of the rows.
  const bool reads_b_again = product.m * std::min<Index>(product.experts, 2) >
                             product.experts * tiling.rows * tiling.cluster_down;
  const TileScheduler scheduler(product, tiling);
  // In a single wave, the blocks that share a line ask for it together. L2 is then better spent on
  // the partial sums that a second kernel reads.
  const bool keeps_only_sums =
      tiling.splits > 1 && !tiling.sums_in_cluster && scheduler.pieces() <= grid.workers;
  const bool is_queued = uses_queue(
      product, tiling, count_blocks(product, tiling) / tiling.multicast_blocks() / grid.workers);
  const auto waves = ceil_div<Index>(scheduler.pieces(), grid.workers);
  const bool is_tabulated =
      waves <= kFewWaves && product.experts == 1 && tiling.stream_k.tiles == 0;
  const PieceSource untabulated =
      is_queued && !grid.is_second() ? PieceSource::kQueue : PieceSource::kWalk;
  const auto keeps = [&](const MatrixDesc& operand, bool is_read_again) {
    // Where rows don't start on a line, the next box needs the rest of it.
    return !keeps_only_sums && (is_read_again || operand.pitch_bytes() % kLineBytes != 0);
  };
  return {.table = nullptr,
          .shared = SharedLayout(tiling),
          .grid = grid,
          .cluster_down = static_cast<std::uint8_t>(tiling.cluster_down),
          .cluster_across = static_cast<std::uint8_t>(tiling.cluster_across),
          .source = is_tabulated ? PieceSource::kTable : untabulated,
          .table_waves = static_cast<std::uint8_t>(is_tabulated ? waves : 1),
          .cluster_splits = static_cast<unsigned>(tiling.cluster_splits()),
          .depth = static_cast<int>(kLineBytes / inputs.a.element_bytes()),
          .loads = {plan_loads(inputs.a, tiling.rows, product.experts > 1,
                               keeps(inputs.a, reads_a_again)),
                    plan_loads(inputs.b, tiling.columns, false, keeps(inputs.b, reads_b_again))},
          .scheduler = scheduler,
          .rotation = is_queued ? 0 : best_rotation(product, tiling, grid.workers),
          .wave = Divisor(grid.workers)};
}

}  // namespace gemmflops::gpu
