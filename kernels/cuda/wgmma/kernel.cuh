// Idea: a persistent, warp-specialised kernel. One block stays on each SM and works through tiles
// of C. Its first warpgroup, the producer, has TMA fill a pipeline of stages; each
// other warpgroup, a consumer, multiplies 64 rows of the tile straight from shared memory. Large
// products end up limited by power: the card lowers its clock, so speed comes from moving fewer
// bytes, which is what wide tiles and multicast within clusters do.
//
// Layout: a stage is 128 bytes of k of the tile's rows of A, then of B, in TMA's 128-byte swizzle.
// 16-bit operands may be MN-major. Each consumer warp has two small buffers for its TMA stores.
//
// Protocol: each stage has a `full` and an `empty` mbarrier (pipeline.cuh). Named barriers make the
// consumers take turns (main_loop.cuh). The roles share no other synchronisation after set-up,
// which overlaps the kernel before through PDL.
#pragma once

#include "kernels/cuda/common/cluster_sum.cuh"
#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/wgmma/main_loop.cuh"
#include "kernels/cuda/wgmma/producer.cuh"
#include "kernels/cuda/wgmma/writer.cuh"

namespace gemmflops::gpu {

/// Every thread calls it once it is set up. False if the kernel is to do nothing.
template <class Config>
__device__ bool start(const WgmmaParameters<Config>& parameters) {
  ptx::cluster_wait();
  // A second launch runs beside the first. It can't start before the first has waited here, and it
  // waits for the first at its own end, so the two act as one kernel to those before and after.
  if (!parameters.grid.is_second()) ptx::griddepcontrol_wait();
  if (parameters.grid.lets_next_start) ptx::griddepcontrol_launch_dependents();
  return __all_sync(~0U, parameters.condition.holds()) != 0;
}

/// `warp` counts the consumers' warps only.
template <class Config>
__device__ __forceinline__ void consume(const WgmmaParameters<Config>& parameters,
                                        unsigned char* shared, int warp) {
  constexpr int kThreads = 128 * Config::kConsumers;
  const auto lane = static_cast<int>(threadIdx.x % 32);
  TileWalk<Config> walk(parameters);
  MainLoop<Config> main_loop(parameters, shared, warp, walk.first_rank());
  TileWriter<Config> writer(parameters, shared, warp);
  typename Config::Sums sums{};
  if (!start(parameters)) return;
  for (; !walk.done(); walk.advance()) {
    parameters.epilogue.prefetch(walk.tile().from(warp * kWarpRows, 0));
    main_loop.run(sums, walk.tile(), walk.steps(), writer);
    writer.flush();
    // Such a block has only the one tile, and the sums take the place of its stages.
    if (parameters.cluster_splits > 1) [[unlikely]] {
      ptx::named_barrier_sync<kThreads>(kConsumersBarrier);
      sum_in_cluster(parameters.epilogue, sums, walk.tile(), warp * kWarpRows + lane / 4,
                     lane % 4 * 2, shared,
                     {32 * warp + lane, kThreads, parameters.cluster_splits,
                      static_cast<int>(parameters.multicast_blocks())});
      break;
    }
    const Place part = walk.tile().from(warp * kWarpRows, 0);
    if (part.rows <= 0 || part.columns <= 0) continue;
    const Place own = part.from(lane / 4, lane % 4 * 2);
    if constexpr (has_stream_k(Config::kRows)) {
      const int slot = walk.stream_k_tile() * (kThreads / 32) + warp;
      if (slot >= 0) [[unlikely]] {
        if (!fix_up(sums, own, parameters.fixup, slot)) continue;
      }
    }
    parameters.epilogue.apply(sums, own);
    writer.accept(sums, part, walk.more_follow());
  }
  main_loop.finish();
  writer.finish();
}

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    wgmma_kernel(const __grid_constant__ WgmmaParameters<Config> parameters) {
  extern __shared__ __align__(1024) unsigned char shared[];
  // The shuffle shows the compiler that this is the same in every lane, which keeps the descriptors
  // in uniform registers.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);

  // All warpgroups start with equal shares of the registers, and the producer gives up most of its.
  // The roles part at once, as whatever they shared would have to fit the producer's few.
  if (warp < 4) {
    ptx::cluster_arrive();
    ptx::setmaxnreg_dec<Config::kProducerRegisters>();
    // Two warps load, and two prefetch.
    const int operand = warp % 2;
    if (ptx::elect_one()) ptx::prefetch_tensormap(parameters.maps[warp]);
    const Pipeline<Config> pipeline(shared, parameters.shared);
    const TileWalk<Config> walk(parameters);
    const TmaLoader<Config> loader(parameters, walk, operand);
    if (warp >= 2 && ptx::elect_one()) prefetch_first_steps(loader, walk);
    if (!start(parameters)) return;
    if (warp < 2 && ptx::elect_one()) produce(parameters, pipeline, walk, loader, operand);
    if constexpr (Config::kBlockScaled) {
      if (warp == 2) produce_scales(parameters, pipeline, walk);
    }
  } else {
    if (warp == 4)
      Pipeline<Config>(shared, parameters.shared).initialise(parameters.multicast_blocks());
    ptx::cluster_arrive();
    ptx::setmaxnreg_inc<Config::kConsumerRegisters>();
    if (parameters.c_is_aligned && warp == 5 && ptx::elect_one())
      ptx::prefetch_tensormap(parameters.c_map);
    consume(parameters, shared, warp - 4);
    ptx::griddepcontrol_wait();
  }
}

}  // namespace gemmflops::gpu
