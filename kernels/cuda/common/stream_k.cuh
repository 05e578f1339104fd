// Stream-K's fix-up: how the pieces of a shared tile become one. Each warp leaves its accumulators
// in scratch, and the last to arrive adds them up. None waits, so the blocks need not run at the
// same time; the order of adding is fixed, so the result doesn't depend on who came last.
#pragma once

#include "kernels/cuda/common/accumulators.cuh"
#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/ptx/global.cuh"

namespace gemmflops::gpu {

/// True for the warp that came last, which then holds the whole sums and must write them. `slot`
/// numbers the warp among those of all the shared tiles.
template <class Sums, class Sum = typename Sums::Sum>
__device__ bool fix_up(Sums& sums, const Place& place, const Fixup& fixup, int slot) {
  using Share = Sum[Sums::Across::kCount][Sums::Down::kCount][32];
  const unsigned lane = threadIdx.x % 32;
  unsigned& arrivals = fixup.arrivals[slot];
  // One sum at a time: wider accesses would tie the sums to aligned registers, and make them spill.
  Share* pieces = static_cast<Share*>(fixup.sums) + slot * (1 + fixup.shares);

  // The first piece is the longest, so it seldom has to leave its sums.
  int next = 1;
  if (place.split != 0 || __any_sync(~0U, ptx::load_acquire(arrivals) != fixup.shares)) {
    sums.for_each(place, [&](Sum& sum, int i, int j) { pieces[place.split][j][i][lane] = sum; });
    __syncwarp();
    if (!__any_sync(~0U, lane == 0 && ptx::arrive(arrivals) == fixup.shares)) return false;
    __syncwarp();
    next = 0;
    // Minus zero leaves every value that is added to it as it was.
    sums.for_each(place, [](Sum& sum, int, int) { sum = -Sum{0}; });
  }
  if (lane == 0) arrivals = 0;
#pragma unroll 1
  for (; next <= fixup.shares; ++next)
    sums.for_each(place, [&](Sum& sum, int i, int j) { sum += pieces[next][j][i][lane]; });
  return true;
}

}  // namespace gemmflops::gpu
