#pragma once

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/ptx/barrier.cuh"

namespace gemmflops::gpu {

/// Four consumer warps, and the named barrier at which they meet.
struct Warpgroup {
  static constexpr int kWarps = 4;
  int number;

  /// `warp` counts the consumers' warps only.
  __device__ static Warpgroup of(int warp) { return {warp / kWarps}; }

  __device__ void sync() const { ptx::named_barrier_sync<128>(kWarpgroupBarrier + number); }
  [[nodiscard]] __device__ bool any(bool holds) const {
    // The vote shows ptxas that all lanes go the same way.
    return __any_sync(~0U, ptx::named_barrier_any<128>(kWarpgroupBarrier + number, holds)) != 0;
  }
};

}  // namespace gemmflops::gpu
