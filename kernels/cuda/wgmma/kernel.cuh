// Idea: a persistent, warp-specialised kernel. One block stays on each SM and works through tiles
// of C. One thread of its first warpgroup, the producer, has TMA fill a pipeline of stages; each
// other warpgroup, a consumer, multiplies 64 rows of the tile straight from shared memory. Large
// products end up limited by power: the card lowers its clock, so speed comes from moving fewer
// bytes, which is what wide tiles and multicast within clusters do.
//
// Layout: a stage is 128 bytes of k of the tile's rows of A, then of B, in TMA's 128-byte swizzle.
// 16-bit operands may be MN-major. Each consumer warp has two small buffers for its TMA stores.
//
// Protocol: each stage has a `full` and an `empty` mbarrier (pipeline.cuh). Named barriers make the
// consumers take turns (consumer.cuh). The roles share no other synchronisation after set-up, which
// overlaps the kernel before through PDL.
#pragma once

#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/wgmma/consumer.cuh"
#include "kernels/cuda/wgmma/producer.cuh"

namespace gemmflops::gpu {

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    wgmma_kernel(const __grid_constant__ WgmmaParameters<Config> parameters) {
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
  if (threadIdx.x == 32) Pipeline<Config>::initialise(shared, cluster_blocks);
  const TileWalk<Config> walk(parameters);
  if (warp == 2 && ptx::elect_one()) prefetch_first_steps(parameters, walk);
  __syncthreads();
  if (cluster_blocks > 1) ptx::cluster_sync();
  // A second launch runs beside the first. It can't start before the first has waited here, and it
  // waits for the first at its own end, so the two act as one kernel to those before and after.
  if (!parameters.grid.is_second()) ptx::griddepcontrol_wait();
  if (parameters.grid.lets_next_start) ptx::griddepcontrol_launch_dependents();
  if (!parameters.condition.holds()) return ptx::griddepcontrol_wait();

  // All warpgroups start with equal shares of the registers, and the producer gives up most of its.
  if (warp < 4) {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnreg_dec<Config::kProducerRegisters>();
    const Pipeline<Config> pipeline(shared);
    if (warp == 0 && ptx::elect_one()) produce(parameters, pipeline, walk);
  } else {
    if constexpr (Config::kConsumers > 1) ptx::setmaxnreg_inc<Config::kConsumerRegisters>();
    Consumer<Config>(parameters, shared, warp - 4).run(walk);
    ptx::griddepcontrol_wait();
  }
}

}  // namespace gemmflops::gpu
