// The tiles that one block works through, and its part in loading each.
#pragma once

#include "kernels/cuda/persistent/plan.hpp"

namespace gemmflops::gpu {

/// A block's piece: see TileWalk.
struct alignas(16) Work {
  Place tile;
  int first_step;
  /// Every other wave runs through k backwards, and so starts on what is still in L2.
  int direction;
  /// 0 after the last.
  int steps;
  /// Among the tiles of stream-K's blocks, and negative before them.
  int stream_k_tile;
  /// With experts or a queue it can't be told yet, and says yes.
  int more_follow;
};

/// A block's part in loading a tile of A or of B: see LoadPlan. A small tile's step is no longer
/// than the instructions that load it, so all that can be is worked out beforehand.
struct TileLoads {
  ptx::Eviction eviction;
  /// Among TensorMaps::inputs.
  int map;
  /// Of the first box, and how far it moves with each step.
  ptx::BoxCorner corner;
  int along_stride;
  int line_stride;
  int box_rows;
  /// Where its own boxes end, and what arrives from all the blocks that share the tile.
  int end_row;
  unsigned bytes;
  /// Within a stage.
  int offset;
  /// A bit for each of the blocks that share the tile, or 0. A walk counts from the first of them,
  /// and the table from the first of the cluster.
  unsigned ranks;
};

/// The host and each of the producer's warps walk this, so they can't disagree about the order.
class TileWalk {
 public:
  /// `block` is numbered within its launch. It has no piece before `find_piece` or `move_to`.
  GEMMFLOPS_HOST_DEVICE TileWalk(const PersistentPlan& plan, unsigned block,
                                 const std::int32_t* const& expert_offsets)
      : plan_(plan),
        expert_offsets_(expert_offsets),
        block_(block),
        number_((plan.grid.first_block + block) >> cluster_bits()) {}

  GEMMFLOPS_HOST_DEVICE void find_piece() {
    const TileScheduler& scheduler = plan_.scheduler;
    if (expert_offsets_ != nullptr) [[unlikely]] {
      piece_ = scheduler.among_experts(number_, expert_offsets_, cursor_);
    } else {
      piece_ = number_ < scheduler.pieces() ? scheduler.at(number_) : Piece{};
    }
  }

  /// Whether the next piece comes from the queue, and not from `next_number`.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE bool draws_next() const {
    return plan_.has_queue() && number_ >= plan_.grid.workers;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned next_number() const {
    return plan_.scheduler.after(number_, plan_.grid.workers, plan_.rotation);
  }

  GEMMFLOPS_HOST_DEVICE void move_to(unsigned number) {
    number_ = number;
    // It decides the order of the sums, so it must not depend on which worker has the piece.
    direction_ = number / plan_.wave % 2 == 0 ? 1 : -1;
    find_piece();
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Work work() const {
    const int blocks = 1 << cluster_bits();
    const ClusterPlace place = place_among(plan_.cluster_down, plan_.cluster_across);
    return {piece_.tile.from(place.down * plan_.rows(), place.across * plan_.columns())
                .at_most(plan_.rows(), plan_.columns()),
            piece_.first_step + (direction_ < 0 ? piece_.steps - 1 : 0),
            direction_,
            piece_.steps,
            piece_.stream_k_tile * blocks + (static_cast<int>(block_) & (blocks - 1)),
            expert_offsets_ != nullptr || draws_next() || next_number() < plan_.scheduler.pieces()
                ? 1
                : 0};
  }

  /// Of A (operand 0) or of B (1).
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE TileLoads loads(int operand) const {
    const LoadPlan& plan = plan_.loads[operand];
    const Work own = work();
    const bool k_major = plan.k_major;
    const ClusterPlace rank = place_among(plan_.grid.sharers_of_b, plan_.grid.sharers_of_a);
    // Its part of a box begins this many quarters into it.
    const int quarters = operand == 0 ? 4 * rank.across >> bits_of(plan_.grid.sharers_of_a)
                                      : 4 * rank.down >> bits_of(plan_.grid.sharers_of_b);
    const int side = operand == 0 ? own.tile.rows : own.tile.columns;
    const int rows = side > 0 ? side : 0;
    const bool is_edge = plan.has_edge_map && rows < plan.tile_side;
    const int in_boxes = k_major ? plan.tile_side : (rows + plan.box_rows - 1) & -plan.box_rows;
    const auto row = static_cast<int>(operand == 0 ? own.tile.row : own.tile.column);
    const int depth = own.first_step * plan_.depth;
    const auto matrix = static_cast<int>(operand == 0 ? own.tile.matrix : own.tile.b_matrix);
    const int stride = direction_ * plan_.depth;
    return {.eviction = plan.eviction,
            .map = operand + (is_edge ? 2 : 0),
            .corner = k_major ? ptx::BoxCorner{depth, row + quarters * (plan.box_rows >> 2), matrix}
                              : ptx::BoxCorner{row, depth + quarters * (plan_.depth / 4), matrix},
            .along_stride = k_major ? stride : 0,
            .line_stride = k_major ? 0 : stride,
            .box_rows = plan.box_rows,
            .end_row = is_edge && quarters > 0 ? 0 : rows,
            .bytes = static_cast<unsigned>((is_edge || rows == 0 ? rows : in_boxes) * kLineBytes),
            .offset = (operand * plan_.rows() + quarters * (plan.box_rows >> 2)) * kLineBytes,
            .ranks = sharers(operand, rank)};
  }

 private:
  /// One, two or four blocks of a cluster take neighbouring tiles. They are ranked down, then
  /// across, then by their splits of k.
  struct ClusterPlace {
    int down;
    int across;
  };

  /// The logarithm of 1, 2 or 4.
  GEMMFLOPS_HOST_DEVICE static unsigned bits_of(unsigned blocks) { return blocks / 2; }

  /// The tiling's cluster decides a block's tile, and the cluster as launched whom it shares with.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE ClusterPlace place_among(unsigned down,
                                                               unsigned across) const {
    return {static_cast<int>(block_ & (down - 1)),
            static_cast<int>(block_ >> bits_of(down) & (across - 1))};
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned sharers(int operand, ClusterPlace rank) const {
    const PersistentGrid& grid = plan_.grid;
    const unsigned count = operand == 0 ? grid.sharers_of_a : grid.sharers_of_b;
    if (count == 1) return 0;
    if (count == plan_.multicast_blocks()) return (1U << count) - 1;
    return operand == 0 ? 0b0101U << rank.down : 0b0011U << 2 * rank.across;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned cluster_bits() const {
    return bits_of(plan_.cluster_down) + bits_of(plan_.cluster_across);
  }

  const PersistentPlan& plan_;
  /// A reference, so that the argument is not read before it is needed.
  const std::int32_t* const& expert_offsets_;
  unsigned block_;
  unsigned number_;
  int direction_ = 1;
  ExpertCursor cursor_;
  Piece piece_{};
};

}  // namespace gemmflops::gpu
