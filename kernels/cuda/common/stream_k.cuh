// Stream-K's fix-up: how the pieces of a shared tile become one. Each warp leaves its accumulators
// in scratch, and the last to arrive adds them up. None waits, so the blocks need not run at the
// same time; the order of adding is fixed, so the result doesn't depend on who came last.
#pragma once

#include <type_traits>

#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/ptx/global.cuh"

namespace gemmflops::gpu {

/// True for the warp that came last, which then holds the whole sums and must write them. `place`
/// numbers the warp among those of all the shared tiles.
template <class Sums, class Sum = std::remove_all_extents_t<Sums>>
__device__ bool fix_up(Sums& patch, const Fixup& fixup, int place, unsigned split) {
  constexpr int kCount = sizeof(Sums) / sizeof(Sum);
  auto& sums = reinterpret_cast<Sum(&)[kCount]>(patch);
  const unsigned lane = threadIdx.x % 32;
  unsigned& arrivals = fixup.arrivals[place];
  // One sum at a time: wider accesses would tie the sums to aligned registers, and make them spill.
  auto* pieces = static_cast<Sum(*)[kCount][32]>(fixup.sums) + place * (1 + fixup.shares);

  // The first piece is the longest, so it seldom has to leave its sums.
  int next = 1;
  if (split != 0 || __any_sync(~0U, ptx::load_acquire(arrivals) != fixup.shares)) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) pieces[split][i][lane] = sums[i];
    __syncwarp();
    if (!__any_sync(~0U, lane == 0 && ptx::arrive(arrivals) == fixup.shares)) return false;
    __syncwarp();
    next = 0;
    // Minus zero leaves every value that is added to it as it was.
#pragma unroll
    for (Sum& sum : sums) sum = -Sum{0};
  }
  if (lane == 0) arrivals = 0;
#pragma unroll 1
  for (; next <= fixup.shares; ++next) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] += pieces[next][i][lane];
  }
  return true;
}

}  // namespace gemmflops::gpu
