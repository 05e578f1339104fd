// Idea: a persistent, warp-specialised kernel. One block stays on each SM and works through tiles
// of C. Its first warpgroup, the producer, has TMA fill a pipeline of stages; each
// other warpgroup, a consumer, multiplies 64 rows of the tile straight from shared memory. Large
// products end up limited by power: the card lowers its clock, so speed comes from moving fewer
// bytes, which is what wide tiles and multicast within clusters do.
//
// Layout: a stage is 128 bytes of k of the tile's rows of A, then of B, in TMA's 128-byte swizzle.
// 16-bit operands may be MN-major, and so may a left one of tf32. Each consumer warp has two small
// buffers for its TMA stores.
//
// Protocol: each stage has a `full` and an `empty` mbarrier (pipeline.cuh). Named barriers make the
// consumers take turns (main_loop.cuh), and a mailbox brings them their next piece (mailbox.cuh).
// Set-up overlaps the kernel before through PDL, and is kept short (first_piece.cuh).
#pragma once

#include "kernels/cuda/common/cluster_sum.cuh"
#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/wgmma/mailbox.cuh"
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
  if (!parameters.plan.grid.is_second()) ptx::griddepcontrol_wait();
  ptx::griddepcontrol_launch_dependents();
  return !Config::kIsConditional || __all_sync(~0U, parameters.condition.holds()) != 0;
}

/// For a block that has only the one tile. The sums take the place of its stages.
template <class Config>
__device__ __forceinline__ void end_in_cluster(const WgmmaParameters<Config>& parameters,
                                               const typename Config::Sums& sums, const Place& tile,
                                               unsigned char* shared, int warp) {
  constexpr int kThreads = 128 * Config::kConsumers;
  const int lane = ptx::lane_index();
  const int row = Config::first_row(warp, lane);
  const int column = lane % 4 * 2;
  ptx::named_barrier_sync<kThreads>(kConsumersBarrier);
  const ClusterTeam team{static_cast<unsigned>(32 * warp + lane), kThreads,
                         parameters.plan.cluster_splits, parameters.plan.multicast_blocks()};
  if constexpr (Config::kTurns) {
    sum_in_cluster(parameters.epilogue, sums.transposed(), tile.transposed(), column, row, shared,
                   team);
  } else {
    sum_in_cluster(parameters.epilogue, sums, tile, row, column, shared, team);
  }
}

/// All that comes between a tile's main loop and its stores. False if the warp has none to make.
template <class Config>
__device__ __forceinline__ bool complete(const WgmmaParameters<Config>& parameters,
                                         typename Config::Sums& sums, const Work& work,
                                         Mailbox<Config>& mailbox, int warp) {
  const int lane = ptx::lane_index();
  const int row = Config::first_row(warp, lane);
  const Place own = work.tile.from(row, lane % 4 * 2);
  bool stores = work.tile.rows > Config::first_row(warp, 0) && work.tile.columns > 0;
  if constexpr (has_stream_k(Config::kRows)) {
    if (stores && work.stream_k_tile >= 0) [[unlikely]]
      stores =
          fix_up(sums, own, parameters.fixup, work.stream_k_tile * 4 * Config::kConsumers + warp);
  }
  if constexpr (Config::kStagesVectors) {
    if (mailbox.has_vectors()) mailbox.apply(sums, row, own);
  }
  if constexpr (Config::kTurns) {
    if (stores && parameters.is_swapped) parameters.epilogue.write_transposed(sums, own);
    __syncwarp();
    return stores && !parameters.is_swapped;
  } else {
    if (stores) parameters.epilogue.apply(sums, own);
    // Or else ptxas takes the next main loop for divergent, and keeps nothing in uniform registers.
    __syncwarp();
    return stores;
  }
}

/// `warp` counts the consumers' warps only.
template <class Config>
__device__ __forceinline__ void consume(const WgmmaParameters<Config>& parameters,
                                        const CUtensorMap& c_map, unsigned char* shared, Work work,
                                        int warp) {
  MainLoop<Config> main_loop(parameters, shared, warp, parameters.first_rank());
  TileWriter<Config> writer(parameters, c_map, shared, warp);
  Mailbox<Config> mailbox(parameters, shared);
  typename Config::Sums sums{};
  // Sums come from loads that have waited for the kernel before, so plain stores need not wait too.
  if (parameters.only_stores && !Config::kIsConditional) [[likely]] {
    ptx::cluster_wait();
  } else if (!start(parameters)) {
    return;
  }
  for (bool is_first = true; work.steps > 0; work = mailbox.take_work(), is_first = false) {
    const auto part = [&] { return work.tile.from(Config::first_row(warp, 0), 0); };
    if constexpr (!Config::kTurns && !Config::kStagesVectors) {
      if (!parameters.only_stores) [[unlikely]]
        parameters.epilogue.prefetch(part());
    }
    main_loop.run(sums, work.tile, work.steps, is_first && work.more_follow, writer);
    bool stores = true;
    if (Config::kTurns || !parameters.only_stores || work.stream_k_tile >= 0) [[unlikely]] {
      writer.flush();
      if (parameters.plan.cluster_splits > 1) {
        end_in_cluster(parameters, sums, work.tile, shared, warp);
        break;
      }
      stores = complete(parameters, sums, work, mailbox, warp);
    }
    if (stores && (Config::kTurns || parameters.only_stores || parameters.stores_plainly))
        [[likely]] {
      writer.write_plainly(sums, part());
      if (!work.more_follow) return main_loop.finish();
    } else if (stores) {
      writer.accept(sums, part(), work.more_follow);
    }
    if (!work.more_follow) break;
  }
  main_loop.finish();
  writer.finish();
}

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    wgmma_kernel(const __grid_constant__ WgmmaParameters<Config> parameters,
                 const __grid_constant__ WgmmaMaps maps) {
  extern __shared__ __align__(1024) unsigned char shared[];
  const FirstPieceReader reader(parameters.plan);
  // The shuffle shows the compiler that this is the same in every lane, which keeps the descriptors
  // in uniform registers.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);
  const int operand = warp % 2;

  // A barrier takes a while to initialise, so the warps that have no loads to start share them out.
  constexpr int kInitialisers = Config::kThreads / 32 - 2;
  if (ptx::elect_one()) {
    if (warp < 2) {
      ptx::prefetch_tensormap(maps.inputs[operand]);
      ptx::prefetch_tensormap(maps.inputs[operand + 2]);
    } else {
      if (warp == Config::kThreads / 32 - 1) Mailbox<Config>(parameters, shared).initialise();
      Pipeline<Config>::initialise(shared, parameters.plan.shared,
                                   parameters.plan.multicast_blocks(), warp - 2, kInitialisers);
    }
  }
  ptx::cluster_arrive();
  TileWalk walk(parameters.plan, blockIdx.x, parameters.expert_offsets);
  reader.walk_if_needed(walk);

  // All warpgroups start with equal shares of the registers, and the producer gives up most of its.
  if (warp < 4) {
    ptx::setmaxnreg_dec<Config::kProducerRegisters>();
    // Two warps load. The other two prefetch, and then serve the consumers.
    const Pipeline<Config> pipeline(shared, parameters.plan.shared);
    if (warp < 2) [[likely]] {
      const FirstPiece first = reader.get(walk, operand);
      if (start(parameters) && ptx::elect_one())
        produce(parameters, maps.inputs, pipeline, walk, first, operand);
      return;
    }
    const auto [work, loads] = reader.get(walk, operand);
    if (work.steps > 0 && ptx::elect_one()) TmaLoader<Config>(maps.inputs, loads).prefetch_step();
    if (!start(parameters)) return;
    if (warp == 3) {
      Mailbox<Config>(parameters, shared).send_work_and_bias(walk, work);
    } else if constexpr (Config::kBlockScaled) {
      produce_scales(parameters, pipeline, walk, work);
    } else {
      Mailbox<Config>(parameters, shared).send_scales(walk, work);
    }
  } else {
    ptx::setmaxnreg_inc<Config::kConsumerRegisters>();
    if (parameters.c_is_aligned && !parameters.stores_plainly && warp == 5 && ptx::elect_one())
      ptx::prefetch_tensormap(maps.c);
    consume(parameters, maps.c, shared, reader.get(walk, 0).work, warp - 4);
    ptx::griddepcontrol_wait();
  }
}

}  // namespace gemmflops::gpu
