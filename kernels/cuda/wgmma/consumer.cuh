// Idea: a consumer warpgroup multiplies a slab of 64 rows straight from shared memory: its own of
// each tile or, in ping-pong, both of every other tile. Large products end up limited by power: the
// card lowers its clock, so speed comes from moving fewer bytes, which is what wide tiles and
// multicast within clusters do.
//
// Layout: that of persistent/kernel.cuh. 16-bit operands may be MN-major, and so may a left one of
// tf32.
//
// Protocol: named barriers make the consumers take turns (main_loop.cuh).
#pragma once

#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/persistent/cluster_ending.cuh"
#include "kernels/cuda/persistent/kernel.cuh"
#include "kernels/cuda/persistent/writer.cuh"
#include "kernels/cuda/wgmma/main_loop.cuh"
#include "kernels/cuda/wgmma/transposed_writer.cuh"

namespace gemmflops::gpu {

/// All that comes between a tile's main loop and its stores. False if the warp has none to make.
template <class Config>
__device__ __forceinline__ bool complete(const PersistentParameters<Config>& parameters,
                                         typename Config::Sums& sums, const Work& work,
                                         Mailbox<Config>& mailbox, int warp) {
  const int lane = ptx::lane_index();
  const int row = Config::first_row(warp, lane);
  const Place own = work.tile.from(row, lane % 4 * 2);
  const Warpgroup group = Warpgroup::of(warp);
  bool stores = work.tile.rows > group.number * kWarpgroupRows && work.tile.columns > 0;
  if constexpr (has_stream_k(Config::kStageReaders)) {
    if (stores && work.stream_k_tile >= 0) [[unlikely]]
      stores = fix_up(sums, own, parameters.fixup,
                      work.stream_k_tile * 4 * Config::kConsumers + warp, group);
  }
  // In Cᵀ, a warp without rows still sends lines of the others'.
  stores = stores && (parameters.swaps() || work.tile.rows > Config::first_row(warp, 0));
  if constexpr (Config::kStagesVectors) {
    if (mailbox.has_vectors()) mailbox.apply(sums, row, own);
  }
  if constexpr (!Config::kTurns) {
    if (stores) parameters.epilogue.apply(sums, own);
  }
  // Or else ptxas takes the next main loop for divergent, and keeps nothing in uniform registers.
  __syncwarp();
  return stores;
}

/// Sends a slab on its way to C. `warp` counts the consumers' warps, and `place` those of the
/// tile's slabs. A writer that stores plainly tells `after_chunk` whether that was the last.
/// With `stores` tested outside, ptxas moves the likeliest writer far from the main loop.
template <class Config, class AfterChunk>
__device__ __forceinline__ void write_slab(const PersistentParameters<Config>& parameters,
                                           const CUtensorMap& c_map, unsigned char* shared,
                                           TileWriter<Config>& writer,
                                           const typename Config::Sums& sums, const Work& work,
                                           int warp, int place, bool stores,
                                           const AfterChunk& after_chunk) {
  const auto part = [&] { return work.tile.from(Config::first_row(place, 0), 0); };
  const auto with_transposed_writer = [&](const auto& use) __attribute__((always_inline)) {
    with_element_size(parameters, [&](auto size) {
      const Place slab = work.tile.from(Warpgroup::of(place).number * kWarpgroupRows, 0);
      use(TransposedWriter<Config, decltype(size)::value>(parameters, shared, slab, warp));
    });
  };
  const bool plainly = !Config::kPingPong && (parameters.only_stores || parameters.stores_plainly);
  if (stores && !parameters.swaps() && (Config::kTurns || plainly)) [[likely]] {
    writer.write_plainly(sums, part(), after_chunk);
  } else if (stores && plainly && parameters.swaps()) [[likely]] {
    with_transposed_writer([&](const auto& own) { own.write_plainly(sums, after_chunk); });
  } else if (stores && parameters.swaps()) {
    with_transposed_writer([&](const auto& own) { own.send(sums, c_map); });
  } else if (stores && !Config::kTurns) {
    writer.accept(sums, part(), Config::kHeldChunks > 0 && work.more_follow);
  }
}

/// The warpgroups multiply each tile together. `warp` counts the consumers' warps only.
template <class Config>
  requires(!Config::kWarpsWorkAlone && !Config::kPingPong)
__device__ __forceinline__ void consume(const PersistentParameters<Config>& parameters,
                                        const CUtensorMap& c_map, unsigned char* shared, Work work,
                                        int warp) {
  MainLoop<Config> main_loop(parameters, shared, warp, parameters.first_rank());
  TileWriter<Config> writer(parameters, c_map, shared, warp);
  Mailbox<Config> mailbox(parameters, shared);
  typename Config::Sums slabs[1]{};
  auto& sums = slabs[0];
  // Sums come from loads that have waited for the kernel before, so plain stores need not wait too.
  if (parameters.only_stores && !Config::kIsConditional) [[likely]] {
    ptx::cluster_wait();
  } else if (!start(parameters)) {
    return;
  }
  for (bool is_first = true; work.steps > 0; work = mailbox.take_work(), is_first = false) {
    if constexpr (!Config::kTurns && !Config::kStagesVectors) {
      if (!parameters.only_stores) [[unlikely]]
        parameters.epilogue.prefetch(work.tile.from(Config::first_row(warp, 0), 0));
    }
    main_loop.run(slabs, work.tile, work.steps, is_first && work.more_follow, writer);
    // Each way out ends on the spot: a jump to code that hasn't run yet shows in a small product.
    const auto exit_if = [&](bool has_written_all) __attribute__((always_inline)) {
      const bool exits = has_written_all && !work.more_follow;
      if (exits) main_loop.finish();
      ptx::exit_if(exits);
    };
    bool stores = true;
    if (Config::kTurns || !parameters.only_stores || work.stream_k_tile >= 0) [[unlikely]] {
      writer.flush();
      if (parameters.plan.cluster_splits > 1) {
        const int lane = ptx::lane_index();
        const Place own = work.tile.from(Config::first_row(warp, lane), lane % 4 * 2);
        end_in_cluster(parameters, sums, own, work.tile, shared, warp);
        exit_if(true);
        break;
      }
      stores = complete(parameters, sums, work, mailbox, warp);
    }
    write_slab(parameters, c_map, shared, writer, sums, work, warp, warp, stores, exit_if);
    if (!work.more_follow) break;
  }
  main_loop.finish();
  writer.finish();
}

/// Ping-pong: each warpgroup takes every other tile. The stages then drain at an even pace, and the
/// stores of one tile have the whole main loop of the next to hide behind.
template <class Config>
  requires Config::kPingPong
__device__ __forceinline__ void consume(const PersistentParameters<Config>& parameters,
                                        const CUtensorMap& c_map, unsigned char* shared, Work work,
                                        int warp) {
  MainLoop<Config> main_loop(parameters, shared, warp, parameters.first_rank());
  TileWriter<Config> writer(parameters, c_map, shared, warp);
  Mailbox<Config> mailbox(parameters, shared);
  start(parameters);
  for (; work.steps > 0; work = mailbox.take_work()) {
    if (mailbox.parity() != Warpgroup::of(warp).number) {
      main_loop.skip(work.steps);
    } else {
      typename Config::Sums slabs[Config::kSlabs]{};
      main_loop.run(slabs, work.tile, work.steps, false, writer);
      // The second slab takes the place of the first, so that their code is the same.
#pragma unroll 1
      for (int place = warp % Warpgroup::kWarps; place < Config::kSlabs * Warpgroup::kWarps;
           place += Warpgroup::kWarps, slabs[0] = slabs[1]) {
        const bool stores = complete(parameters, slabs[0], work, mailbox, place);
        write_slab(parameters, c_map, shared, writer, slabs[0], work, warp, place, stores,
                   [](bool) {});
      }
    }
  }
  main_loop.finish(mailbox.parity());
  writer.finish();
}

}  // namespace gemmflops::gpu
