// Idea: a persistent, warp-specialised kernel, on which wgmma, dmma and ffma are built. One block
// stays on each SM and works through tiles of C. Its first warpgroup, the producer, has TMA fill a
// pipeline of stages; the consumers, one to three warpgroups, do nothing but multiply and store.
// How they do it is `consume`, which comes with the Config. ffma has a transposer between the two.
//
// Layout: a stage is 128 bytes of k of the tile's rows of A, then of B, in TMA's 128-byte swizzle.
// Each consumer warp has two small buffers for its TMA stores.
//
// Protocol: each stage has a `full` and an `empty` mbarrier (pipeline.cuh), and a mailbox brings
// the consumers their next piece (mailbox.cuh). Set-up overlaps the kernel before through PDL, and
// is kept short (table.hpp).
#pragma once

#include "kernels/cuda/persistent/mailbox.cuh"
#include "kernels/cuda/persistent/producer.cuh"
#include "kernels/cuda/persistent/transposer.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/ptx/registers.cuh"

namespace gemmflops::gpu {

/// A warp calls it once it is set up. False if the kernel is to do nothing.
template <class Config>
__device__ bool start(const PersistentParameters<Config>& parameters) {
  ptx::cluster_wait();
  // A second launch runs beside the first. It can't start before the first has waited here, and it
  // waits for the first at its own end, so the two act as one kernel to those before and after.
  if (!parameters.plan.grid.is_second()) ptx::griddepcontrol_wait();
  ptx::griddepcontrol_launch_dependents();
  return !Config::kIsConditional || __all_sync(~0U, parameters.condition.holds()) != 0;
}

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    persistent_kernel(const __grid_constant__ PersistentParameters<Config> parameters,
                      const __grid_constant__ TensorMaps maps) {
  extern __shared__ __align__(1024) unsigned char shared[];
  const FirstPieceReader reader(parameters.plan);
  // The shuffle shows the compiler that this is the same in every lane, which keeps the descriptors
  // in uniform registers.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);
  const int operand = warp & 1;

  // A barrier takes a while to initialise, so the warps that have no loads to start share them out.
  constexpr int kInitialisers = Config::kThreads / 32 - 2;
  if (ptx::elect_one()) {
    if (warp < 2) {
      ptx::prefetch_tensormap(maps.inputs[operand]);
      ptx::prefetch_tensormap(maps.inputs[operand + 2]);
    } else {
      if (warp == Config::kThreads / 32 - 1) {
        Mailbox<Config>(parameters, shared).initialise();
        QueuedWalk<Config>(parameters, shared).initialise();
      }
      Pipeline<Config>::initialise(shared, parameters.plan.shared,
                                   parameters.plan.multicast_blocks(), warp - 2, kInitialisers);
    }
  }
  ptx::cluster_arrive();
  if (parameters.plan.table_waves > 1 && warp / 2 == 1) [[unlikely]]
    prefetch_later_lines(parameters.plan);
  QueuedWalk<Config> walk(parameters, shared);
  reader.walk_if_needed(walk);

  // All warpgroups start with equal shares of the registers, and the producer gives up most of its.
  if (warp < 4) {
    ptx::setmaxnreg_dec<Config::kProducerRegisters>();
    // Two warps load. The other two prefetch, and then serve the consumers.
    const Pipeline<Config> pipeline(shared, parameters.plan.shared);
    if (warp < 2) [[likely]] {
      const TableLine first = reader.get(walk, operand);
      // A loader waits for the kernel before only once it has all ready for its first load.
      if (!Config::kIsConditional) ptx::cluster_wait();
      if ((!Config::kIsConditional || start(parameters)) && ptx::elect_one())
        produce(parameters, maps.inputs, pipeline, walk, first, operand);
      return;
    }
    const auto [work, loads, prefetch] = reader.get(walk, operand);
    if (prefetch.count > 0 && ptx::elect_one())
      TmaLoader<Config>(maps.inputs, loads).prefetch(prefetch);
    const bool runs = start(parameters);
    if (warp == 3) {
      if (runs) Mailbox<Config>(parameters, shared).send_work_and_bias(walk, work);
      // For a second launch: see `start`.
      ptx::griddepcontrol_wait();
    } else if (!runs) {
      return;
    } else if constexpr (Config::kBlockScaled) {
      produce_scales(parameters, pipeline, walk, work);
    } else {
      Mailbox<Config>(parameters, shared).send_scales(walk, work);
    }
  } else if (Config::kTransposes && warp >= 4 + 4 * Config::kConsumers) {
    if constexpr (Config::kTransposes) {
      ptx::setmaxnreg_dec<Config::kTransposerRegisters>();
      const Work first = reader.get(walk, 0).work;
      start(parameters);
      transpose_stages(parameters, Pipeline<Config>(shared, parameters.plan.shared), walk, first,
                       warp % 4);
    }
  } else {
    ptx::setmaxnreg_inc<Config::kConsumerRegisters>();
    if (parameters.c_is_aligned && !parameters.stores_plainly && warp == 5 && ptx::elect_one())
      ptx::prefetch_tensormap(maps.c);
    consume(parameters, maps.c, shared, reader.get(walk, 0).work, warp - 4);
  }
}

}  // namespace gemmflops::gpu
