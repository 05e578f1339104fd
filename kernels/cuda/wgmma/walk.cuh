// The tiles that one block works through, and its place in its cluster.
#pragma once

#include "kernels/cuda/ptx/cluster.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/wgmma/config.cuh"

namespace gemmflops::gpu {

/// A cluster has one or two blocks down, and one or two across. They are ranked down, then across,
/// then by their splits of k.
struct ClusterPlace {
  __device__ ClusterPlace(unsigned blocks_down, unsigned blocks_across)
      : down(blockIdx.x & (blocks_down - 1)),
        across(blockIdx.x >> (blocks_down - 1) & (blocks_across - 1)) {}

  unsigned down;
  unsigned across;
};

/// A tile that two blocks of a cluster need is loaded half by each, and multicast to both.
struct Multicast {
  int half;
  /// A bit for each of the two ranks, or 0 for a tile that is not shared.
  std::uint16_t ranks;
};

/// What a consumer needs to know of a piece: see TileWalk.
struct alignas(16) Work {
  Place tile;
  /// 0 after the last.
  int steps;
  int stream_k_tile;
  int more_follow;

  /// Shuffles show the compiler that it is the same in all, and may go in uniform registers.
  [[nodiscard]] __device__ Work in_every_lane() const {
    Work same = *this;
    Place& its = same.tile;
    [](auto&... words) { ((words = __shfl_sync(~0U, words, 0)), ...); }(
        its.matrix, its.b_matrix, its.split, its.row, its.column, its.rows, its.columns, same.steps,
        same.stream_k_tile, same.more_follow);
    return same;
  }
};

/// Each of the producer's warps walks this, so they can't disagree about the order.
template <class Config>
class TileWalk {
 public:
  using Parameters = WgmmaParameters<Config>;

  __device__ explicit TileWalk(const Parameters& parameters)
      : parameters_(parameters),
        number_((parameters.grid.first_block + blockIdx.x) >> cluster_bits()) {
    // The kernel before may have written the experts' offsets.
    if (parameters.expert_offsets != nullptr) ptx::griddepcontrol_wait();
    find_piece();
  }

  [[nodiscard]] __device__ bool done() const { return piece_.steps == 0; }
  /// With experts it can't tell yet, and says yes.
  [[nodiscard]] __device__ bool more_follow() const {
    return parameters_.expert_offsets != nullptr ||
           parameters_.scheduler.after(number_, parameters_.grid.workers) <
               parameters_.scheduler.pieces();
  }
  __device__ void advance() {
    number_ = parameters_.scheduler.after(number_, parameters_.grid.workers);
    direction_ = -direction_;
    find_piece();
  }

  /// The block's own, within its cluster's.
  [[nodiscard]] __device__ Place tile() const {
    return piece_.tile.from(place().down * Config::kRows, place().across * parameters_.columns)
        .at_most(Config::kRows, parameters_.columns);
  }
  [[nodiscard]] __device__ Work work() const {
    return {tile(), steps(), stream_k_tile(), more_follow()};
  }
  [[nodiscard]] __device__ int steps() const { return piece_.steps; }
  /// Every other tile runs through k backwards, and so starts on what is still in L2.
  [[nodiscard]] __device__ int direction() const { return direction_; }
  [[nodiscard]] __device__ int first_step() const {
    return piece_.first_step + (direction_ < 0 ? piece_.steps - 1 : 0);
  }

  /// Among the tiles of stream-K's blocks, and negative before them.
  [[nodiscard]] __device__ int stream_k_tile() const {
    const int blocks = 1 << cluster_bits();
    return piece_.stream_k_tile * blocks + (static_cast<int>(blockIdx.x) & (blocks - 1));
  }

  [[nodiscard]] __device__ Multicast multicast_of_a() const {
    const unsigned pair =
        parameters_.grid.sharers_of_a == 1 ? 0 : 1 + (1 << parameters_.cluster_down);
    return {static_cast<int>(rank().across),
            static_cast<std::uint16_t>(pair << rank().down << first_rank())};
  }
  [[nodiscard]] __device__ Multicast multicast_of_b() const {
    const unsigned pair = parameters_.cluster_down == 1 ? 0 : 0b11;
    return {static_cast<int>(rank().down),
            static_cast<std::uint16_t>(pair << 2 * rank().across << first_rank())};
  }
  /// Of the blocks that multicast to each other.
  [[nodiscard]] __device__ unsigned first_rank() const {
    return ptx::cluster_rank() & ~(parameters_.multicast_blocks() - 1);
  }

 private:
  [[nodiscard]] __device__ unsigned cluster_bits() const {
    return parameters_.cluster_down + parameters_.cluster_across - 2;
  }
  /// In the tiling's cluster, which decides the block's tile.
  [[nodiscard]] __device__ ClusterPlace place() const {
    return {parameters_.cluster_down, parameters_.cluster_across};
  }
  /// In the cluster as launched, which decides whom it shares with.
  [[nodiscard]] __device__ ClusterPlace rank() const {
    return {parameters_.cluster_down, parameters_.grid.sharers_of_a};
  }

  __device__ void find_piece() {
    const TileScheduler& scheduler = parameters_.scheduler;
    if (parameters_.expert_offsets != nullptr) [[unlikely]] {
      piece_ = scheduler.among_experts(number_, parameters_.expert_offsets, cursor_);
    } else {
      piece_ = number_ < scheduler.pieces() ? scheduler.at(number_) : Piece{};
    }
  }

  const Parameters& parameters_;
  unsigned number_;
  int direction_ = 1;
  ExpertCursor cursor_;
  Piece piece_;
};

}  // namespace gemmflops::gpu
