// Stream-K's fix-up: how the pieces of a shared tile become one. Each team of warps leaves its
// accumulators in scratch, and the last to arrive adds them up. None waits, so the blocks need not
// run at the same time; the order of adding is fixed, so the result doesn't depend on who came
// last.
#pragma once

#include "kernels/cuda/common/accumulators.cuh"
#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/ptx/global.cuh"

namespace gemmflops::gpu {

/// The warps that write their part of a tile together: here, each on its own.
struct LoneWarp {
  static constexpr int kWarps = 1;
  __device__ static void sync() { __syncwarp(); }
  __device__ static bool any(bool holds) { return __any_sync(~0U, holds) != 0; }
};

/// True for the team that came last, which then holds the whole sums and must write them. `slot`
/// numbers the warp among those of all the shared tiles.
template <class Sums, class Team = LoneWarp, class Sum = typename Sums::Sum>
__device__ bool fix_up(Sums& sums, const Place& place, const Fixup& fixup, int slot,
                       Team team = {}) {
  using Share = Sum[Sums::Across::kCount][Sums::Down::kCount][32];
  const unsigned lane = threadIdx.x % 32;
  const bool leads = threadIdx.x % (32 * Team::kWarps) == 0;
  unsigned& arrivals = fixup.arrivals[slot / Team::kWarps];
  // One sum at a time: wider accesses would tie the sums to aligned registers, and make them spill.
  Share* pieces = static_cast<Share*>(fixup.sums) + slot * (1 + fixup.shares);

  // The first piece is the longest, so it seldom has to leave its sums.
  int next = 1;
  if (place.split != 0 || team.any(ptx::load_acquire(arrivals) != fixup.shares)) {
    sums.for_each(place, [&](Sum& sum, int i, int j) { pieces[place.split][j][i][lane] = sum; });
    team.sync();
    if (!team.any(leads && ptx::arrive(arrivals) == fixup.shares)) return false;
    team.sync();
    next = 0;
    // Minus zero leaves every value that is added to it as it was.
    sums.for_each(place, [](Sum& sum, int, int) { sum = -Sum{0}; });
  }
  if (leads) arrivals = 0;
#pragma unroll 1
  for (; next <= fixup.shares; ++next)
    sums.for_each(place, [&](Sum& sum, int i, int j) { sum += pieces[next][j][i][lane]; });
  return true;
}

}  // namespace gemmflops::gpu
