// The producer: the one thread of a block that issues its TMA loads.
#pragma once

#include "kernels/cuda/wgmma/pipeline.cuh"
#include "kernels/cuda/wgmma/walk.cuh"

namespace gemmflops::gpu {

/// A block's part in loading one operand's `kSide` rows of a tile.
template <int kSide>
struct TmaLoader {
  const CUtensorMap& map;
  bool k_major;
  ptx::Eviction eviction;
  Multicast multicast;
  int first_row;
  int matrix;

  __device__ void load(int depth, std::uint32_t target, std::uint32_t barrier) const {
    for_each_box(depth, [&](int offset, ptx::BoxCorner corner) {
      if (multicast.ranks == 0)
        return ptx::tma_load(target + offset, map, corner, barrier, eviction);
      ptx::tma_multicast(target + offset, map, corner, barrier, multicast.ranks, eviction);
    });
  }

  __device__ void prefetch(int depth) const {
    for_each_box(depth,
                 [&](int, ptx::BoxCorner corner) { ptx::tma_prefetch(map, corner, eviction); });
  }

  /// `use` gets each box's offset in the stage, and its corner.
  template <class Use>
  __device__ void for_each_box(int depth, Use use) const {
    const int half = multicast.half;
    if (k_major) {
      return use(half * kSide / 2 * kLineBytes, {depth, first_row + half * kSide / 2, matrix});
    }
#pragma unroll
    for (int row = 0; row < kSide; row += mn_block(kSide)) {
      use((row + half * mn_block(kSide) / 2) * kLineBytes,
          {first_row + row, depth + 32 * half, matrix});
    }
  }
};

/// The spare block of a cluster that hangs over the edge loads its neighbour's rows, as the copy
/// engine is slow to fill in missing ones.
__device__ inline int existing_row(int row, Index rows, int side) {
  return row < rows ? row : row - side;
}

template <class Config, class Parameters>
__device__ TmaLoader<Config::kRows> loader_of_a(const Parameters& parameters,
                                                const TileWalk<Config>& walk) {
  return {parameters.a,
          !Config::kTakesMnMajor || parameters.a_is_k_major,
          parameters.a_eviction,
          walk.multicast_of_a(),
          existing_row(walk.top(), parameters.problem.m, Config::kRows),
          static_cast<int>(walk.piece().matrix)};
}

template <class Config, class Parameters>
__device__ TmaLoader<Config::kColumns> loader_of_b(const Parameters& parameters,
                                                   const TileWalk<Config>& walk) {
  return {parameters.b,
          !Config::kTakesMnMajor || parameters.b_is_k_major,
          parameters.b_eviction,
          walk.multicast_of_b(),
          existing_row(walk.left(), parameters.problem.n, Config::kColumns),
          static_cast<int>(walk.piece().matrix)};
}

/// Starts the first steps on their way from DRAM while the block is still being set up.
template <class Config, class Parameters>
__device__ void prefetch_first_steps(const Parameters& parameters, const TileWalk<Config>& walk) {
  // The loads themselves would queue behind any more.
  constexpr int kSteps = 2;
  const auto a = loader_of_a(parameters, walk);
  const auto b = loader_of_b(parameters, walk);
#pragma unroll 1
  for (int step = 0; step < min(walk.piece().steps, kSteps); ++step) {
    const int depth = (walk.piece().first_step + step) * Config::kDepth;
    a.prefetch(depth);
    b.prefetch(depth);
  }
}

template <class Config, class Parameters>
__device__ void produce(const Parameters& parameters, Pipeline<Config> pipeline,
                        TileWalk<Config> walk) {
  // Every other tile runs through k backwards, and so starts on what is still in L2.
  for (int stride = Config::kDepth; !walk.done(); walk.advance(), stride = -stride) {
    const Piece& piece = walk.piece();
    const auto a = loader_of_a(parameters, walk);
    const auto b = loader_of_b(parameters, walk);
    int depth = (piece.first_step + (stride < 0 ? piece.steps - 1 : 0)) * Config::kDepth;
#pragma unroll 1
    for (int step = 0; step < piece.steps; ++step, depth += stride) {
      pipeline.wait_until_empty();
      ptx::mbarrier_arrive_expect_tx(pipeline.full(), parameters.stage_bytes);
      a.load(depth, pipeline.a(), pipeline.full());
      b.load(depth, pipeline.b(), pipeline.full());
      pipeline.advance();
    }
  }
  // A block must not exit while another can still signal its barriers.
  if (parameters.cluster_blocks() == 1) return;
#pragma unroll 1
  for (int stage = 0; stage < Config::kStages; ++stage, pipeline.advance())
    pipeline.wait_until_empty();
}

}  // namespace gemmflops::gpu
