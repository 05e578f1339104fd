// One block stays on each SM and works through tiles of C. One thread of its first warpgroup has
// the copy engine fill a ring of stages; each other warpgroup multiplies 64 rows of the tile
// straight from shared memory. Large products end up limited by power: the card lowers its clock,
// so speed comes from moving fewer bytes, which is what wide tiles and clusters do.
#pragma once

#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/split/hazards.hpp"
#include "kernels/cuda/wgmma/consumer.cuh"
#include "kernels/cuda/wgmma/producer.cuh"

namespace gemmflops::gpu {

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    wgmma_kernel(const __grid_constant__ WgmmaParameters<typename Config::Matrices> parameters) {
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  auto& shared = *reinterpret_cast<typename Config::Shared*>(shared_bytes);
  // The shuffle shows the compiler that this is the same in every lane, which keeps the descriptors
  // in uniform registers.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);
  const unsigned cluster_blocks = parameters.cluster_blocks();

  if (threadIdx.x == 0) {
    ptx::prefetch_tensormap(parameters.a);
    ptx::prefetch_tensormap(parameters.b);
    if (parameters.stores_by_tma) ptx::prefetch_tensormap(parameters.c);
  }
  if (threadIdx.x == 32) Ring<Config>::initialise(shared, cluster_blocks);
  const TileWalk<Config> walk(parameters);
  if (warp == 2 && ptx::elect_one()) prefetch_first_steps(parameters, walk);
  __syncthreads();
  if (cluster_blocks > 1) ptx::cluster_sync();
  // A second launch runs beside the first. It can't start before the first has waited here, and it
  // waits for the first at its own end, so the two act as one kernel to those before and after.
  if (!parameters.grid.is_second()) ptx::wait_for_end_of_previous_kernel();
  if (parameters.grid.lets_next_start) ptx::let_next_kernel_start();
  if constexpr (Config::kSumming == Summing::kThreeProducts) {
    if (must_fall_back(*parameters.scales.hazards)) return ptx::wait_for_end_of_previous_kernel();
  }

  // All warpgroups start with equal shares of the registers, and the producer gives up most of its.
  if (warp < 4) {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnreg_dec<Config::kProducerRegisters>();
    const Ring<Config> ring(shared);
    if (warp == 0 && ptx::elect_one()) produce(parameters, ring, walk);
  } else {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnreg_inc<Config::kConsumerRegisters>();
    Consumer<Config>(parameters, shared, warp - 4).run(walk);
    ptx::wait_for_end_of_previous_kernel();
  }
}

}  // namespace gemmflops::gpu
