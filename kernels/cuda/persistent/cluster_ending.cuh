#pragma once

#include "kernels/cuda/common/cluster_sum.cuh"
#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/ptx/barrier.cuh"
#include "kernels/cuda/ptx/indices.cuh"

namespace gemmflops::gpu {

/// For a block that has only the one tile. The sums take the place of its stages.
template <class Config>
__device__ __forceinline__ void end_in_cluster(const PersistentParameters<Config>& parameters,
                                               const typename Config::Sums& sums, const Place& own,
                                               const Place& multiplied, unsigned char* shared,
                                               int warp) {
  using Epilogue = typename Config::Epilogue;
  constexpr int kThreads = 128 * Config::kConsumers;
  ptx::named_barrier_sync<kThreads>(kConsumersBarrier);
  const Place tile = parameters.swaps() ? multiplied.transposed() : multiplied;
  // The kernel that turns has this code only for Cᵀ.
  if (Config::kTurns || parameters.swaps()) {
    leave_for_cluster<Epilogue>(sums.transposed(), own.transposed(), tile, shared);
  } else {
    leave_for_cluster<Epilogue>(sums, own, tile, shared);
  }
  add_in_cluster<typename Config::Sum>(
      parameters.epilogue, tile, shared,
      {static_cast<unsigned>(32 * warp + ptx::lane_index()), kThreads,
       parameters.plan.cluster_splits, parameters.plan.multicast_blocks()});
}

}  // namespace gemmflops::gpu
