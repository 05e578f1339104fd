// The one thread of a block that drives the copy engine.
#pragma once

#include "kernels/cuda/wgmma/ring.cuh"
#include "kernels/cuda/wgmma/walk.cuh"

namespace gemmflops::gpu {

/// A block's part in loading one operand's `kSide` rows of a tile, step by step.
template <int kSide>
class Feed {
 public:
  /// `first` is the corner of the tile's first step, as if the operand were K-major.
  __device__ Feed(const CUtensorMap& map, bool k_major, ptx::Eviction eviction, Sharing sharing,
                  ptx::BoxCorner first)
      : map_(map),
        k_major_(k_major),
        eviction_(eviction),
        ranks_(sharing.ranks),
        offset_(sharing.half * (k_major ? kSide : mn_block(kSide)) / 2 * kLineBytes),
        corner_{k_major ? first.along : first.line,
                k_major ? first.line + sharing.half * kSide / 2 : first.along + 32 * sharing.half,
                first.matrix} {}

  template <bool kShared>
  __device__ void load(std::uint32_t target, std::uint32_t barrier) const {
    for_each_box([&](int offset, ptx::BoxCorner corner) {
      if constexpr (kShared) {
        ptx::tma_multicast(target + offset, map_, corner, barrier, ranks_, eviction_);
      } else {
        ptx::tma_load(target + offset, map_, corner, barrier, eviction_);
      }
    });
  }

  __device__ void prefetch() const {
    for_each_box([&](int, ptx::BoxCorner corner) { ptx::tma_prefetch(map_, corner, eviction_); });
  }

  __device__ void advance(int depth) {
    corner_.along += k_major_ ? depth : 0;
    corner_.line += k_major_ ? 0 : depth;
  }

 private:
  /// `use` gets each box's offset in the stage, and its corner.
  template <class Use>
  __device__ void for_each_box(Use use) const {
    use(offset_, corner_);
    if (k_major_) return;
#pragma unroll
    for (int row = mn_block(kSide); row < kSide; row += mn_block(kSide)) {
      use(offset_ + row * kLineBytes, {corner_.along + row, corner_.line, corner_.matrix});
    }
  }

  const CUtensorMap& map_;
  bool k_major_;
  ptx::Eviction eviction_;
  std::uint16_t ranks_;
  int offset_;
  ptx::BoxCorner corner_;
};

/// The spare block of a cluster that hangs over the edge loads its neighbour's rows, as the copy
/// engine is slow to fill in missing ones.
__device__ inline int existing_row(int row, Index rows, int side) {
  return row < rows ? row : row - side;
}

template <class Config, class Parameters>
__device__ Feed<Config::kRows> feed_of_a(const Parameters& parameters, const TileWalk<Config>& walk,
                                         int step) {
  return {parameters.a,
          !Config::kTakesMnMajor || parameters.a_is_k_major,
          parameters.a_eviction,
          walk.sharing_of_a(),
          {step * Config::kDepth, existing_row(walk.top(), parameters.problem.m, Config::kRows),
           static_cast<int>(walk.piece().matrix)}};
}

template <class Config, class Parameters>
__device__ Feed<Config::kColumns> feed_of_b(const Parameters& parameters,
                                            const TileWalk<Config>& walk, int step) {
  return {parameters.b,
          !Config::kTakesMnMajor || parameters.b_is_k_major,
          parameters.b_eviction,
          walk.sharing_of_b(),
          {step * Config::kDepth, existing_row(walk.left(), parameters.problem.n, Config::kColumns),
           static_cast<int>(walk.piece().matrix)}};
}

/// Starts the first steps on their way from DRAM while the block is still being set up.
template <class Config, class Parameters>
__device__ void prefetch_first_steps(const Parameters& parameters, const TileWalk<Config>& walk) {
  // The loads themselves would queue behind any more.
  constexpr int kSteps = 2;
  auto a = feed_of_a(parameters, walk, walk.piece().first_step);
  auto b = feed_of_b(parameters, walk, walk.piece().first_step);
#pragma unroll 1
  for (int step = 0; step < min(walk.piece().steps, kSteps); ++step) {
    a.prefetch();
    b.prefetch();
    a.advance(Config::kDepth);
    b.advance(Config::kDepth);
  }
}

template <bool kSharesA, bool kSharesB, class Config, class Parameters>
__device__ void load_tiles(const Parameters& parameters, Ring<Config>& ring,
                           TileWalk<Config> walk) {
  // Every other tile runs through k backwards, and so starts on what is still in L2.
  for (int stride = Config::kDepth; !walk.done(); walk.advance(), stride = -stride) {
    const Piece& piece = walk.piece();
    const int first_step = piece.first_step + (stride < 0 ? piece.steps - 1 : 0);
    auto a = feed_of_a(parameters, walk, first_step);
    auto b = feed_of_b(parameters, walk, first_step);
#pragma unroll 1
    for (int step = 0; step < piece.steps; ++step) {
      ring.wait_until_empty();
      ptx::mbarrier_arrive_expect_tx(ring.full(), parameters.stage_bytes);
      a.template load<kSharesA>(ring.a(), ring.full());
      b.template load<kSharesB>(ring.b(), ring.full());
      a.advance(stride);
      b.advance(stride);
      ring.advance();
    }
  }
}

/// A small tile's step is so short that a branch in it shows, so each cluster has a loop of its
/// own.
template <class Config, class Parameters>
__device__ void produce(const Parameters& parameters, Ring<Config> ring,
                        const TileWalk<Config>& walk) {
  const bool shares_b = parameters.cluster_down > 1;
  if (parameters.cluster_across > 1) {
    shares_b ? load_tiles<true, true>(parameters, ring, walk)
             : load_tiles<true, false>(parameters, ring, walk);
  } else if (shares_b) {
    load_tiles<false, true>(parameters, ring, walk);
  } else {
    return load_tiles<false, false>(parameters, ring, walk);
  }
  // A block must not exit while another can still signal its barriers.
#pragma unroll 1
  for (int stage = 0; stage < Config::kStages; ++stage, ring.advance()) ring.wait_until_empty();
}

}  // namespace gemmflops::gpu
