// Idea: each consumer warpgroup multiplies 64 rows of the tile straight from shared memory. Large
// products end up limited by power: the card lowers its clock, so speed comes from moving fewer
// bytes, which is what wide tiles and multicast within clusters do.
//
// Layout: that of persistent/kernel.cuh. 16-bit operands may be MN-major, and so may a left one of
// tf32.
//
// Protocol: named barriers make the consumers take turns (main_loop.cuh).
#pragma once

#include "kernels/cuda/common/cluster_sum.cuh"
#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/persistent/kernel.cuh"
#include "kernels/cuda/persistent/writer.cuh"
#include "kernels/cuda/wgmma/main_loop.cuh"

namespace gemmflops::gpu {

/// For a block that has only the one tile. The sums take the place of its stages.
template <class Config>
__device__ __forceinline__ void end_in_cluster(const PersistentParameters<Config>& parameters,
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
__device__ __forceinline__ bool complete(const PersistentParameters<Config>& parameters,
                                         typename Config::Sums& sums, const Work& work,
                                         Mailbox<Config>& mailbox, int warp) {
  const int lane = ptx::lane_index();
  const int row = Config::first_row(warp, lane);
  const Place own = work.tile.from(row, lane % 4 * 2);
  bool stores = work.tile.rows > Config::first_row(warp, 0) && work.tile.columns > 0;
  if constexpr (has_stream_k(Config::kConsumers)) {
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
  requires(!Config::kWarpsWorkAlone)
__device__ __forceinline__ void consume(const PersistentParameters<Config>& parameters,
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

}  // namespace gemmflops::gpu
