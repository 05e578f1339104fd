// The tiles that one block works through, and its place in its cluster.
#pragma once

#include "kernels/cuda/wgmma/config.cuh"

namespace gemmflops::gpu {

/// A cluster has one or two blocks down, and one or two across. They are ranked down, then across.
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

/// The producer and the consumers both walk this, so they can't disagree about the order.
template <class Config>
class TileWalk {
 public:
  using Parameters = WgmmaParameters<Config>;

  __device__ explicit TileWalk(const Parameters& parameters)
      : parameters_(parameters),
        number_((parameters.grid.first_block + blockIdx.x) >> cluster_bits()),
        piece_(current()) {}

  [[nodiscard]] __device__ bool done() const { return number_ >= parameters_.scheduler.pieces(); }
  __device__ void advance() {
    number_ = parameters_.scheduler.after(number_, parameters_.grid.workers);
    if (!done()) piece_ = current();
  }

  [[nodiscard]] __device__ const Piece& piece() const { return piece_; }
  [[nodiscard]] __device__ int top() const {
    return static_cast<int>(piece_.down * parameters_.cluster_down + place().down) * Config::kRows;
  }
  [[nodiscard]] __device__ int left() const {
    return static_cast<int>(piece_.across * parameters_.cluster_across + place().across) *
           Config::kColumns;
  }

  /// Among the tiles of stream-K's blocks, and negative before them.
  [[nodiscard]] __device__ int stream_k_tile() const {
    const int blocks = 1 << cluster_bits();
    return piece_.stream_k_tile * blocks + (static_cast<int>(blockIdx.x) & (blocks - 1));
  }

  [[nodiscard]] __device__ Multicast multicast_of_a() const {
    const unsigned pair =
        parameters_.grid.sharers_of_a == 1 ? 0 : 1 + (1 << parameters_.cluster_down);
    return {static_cast<int>(rank().across), static_cast<std::uint16_t>(pair << rank().down)};
  }
  [[nodiscard]] __device__ Multicast multicast_of_b() const {
    const unsigned pair = parameters_.cluster_down == 1 ? 0 : 0b11;
    return {static_cast<int>(rank().down), static_cast<std::uint16_t>(pair << 2 * rank().across)};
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
  [[nodiscard]] __device__ Piece current() const { return parameters_.scheduler.at(number_); }

  const Parameters& parameters_;
  unsigned number_;
  Piece piece_;
};

}  // namespace gemmflops::gpu
