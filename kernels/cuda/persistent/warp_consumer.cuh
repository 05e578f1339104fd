// The consumers of dmma and ffma, whose instructions are a warp's and not a warpgroup's. Each warp
// has a part of the tile to itself, and releases the stages on its own.
//
// Layout: a warpgroup's warps lie two by two. One has 16 rows out of each 32, so that all four are
// still busy in a tile of 32 rows, and one half of the columns. The second warpgroup lies the other
// way round, so that a scheduler which has a larger part in the first has a smaller one in it. It
// has the rows past 64 or, if there are none, shares each half of the columns with the first.
#pragma once

#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/persistent/cluster_ending.cuh"
#include "kernels/cuda/persistent/launch.cuh"
#include "kernels/cuda/persistent/launcher.hpp"
#include "kernels/cuda/persistent/writer.cuh"

namespace gemmflops::gpu {

/// What the two Configs have in common.
template <Dtype kDtype, class Block>
struct WarpConfig : Types<kDtype>, Block {
  using Epilogue = EpilogueOf<kDtype>;
  static constexpr bool kWarpsWorkAlone = true;
  static constexpr bool kLoadsMnMajor = true;
  static constexpr bool kPingPong = false;
  static constexpr bool kTurns = false;
  static constexpr bool kMaySwap = true;
  static constexpr bool kIsConditional = false;
  static constexpr bool kBlockScaled = false;
  static constexpr bool kStagesVectors = false;
  static constexpr bool kStagesScales = false;
  static constexpr int kStageReaders = 4 * Block::kConsumers;
  static constexpr int kHeldChunks = 0;
  __device__ static int row_in_warp(int row) { return row; }
};

/// A consumer warp's position in the pipeline.
template <class Config>
class WarpPipeline : public Pipeline<Config> {
 public:
  __device__ WarpPipeline(const PersistentParameters<Config>& parameters, const void* shared)
      : Pipeline<Config>(shared, parameters.plan.shared),
        is_transposed_(Config::kTransposes && parameters.plan.has_k_major_operand()) {
    const unsigned block = threadIdx.x % 32;
    first_empty_ = block < parameters.plan.multicast_blocks()
                       ? ptx::address_in_block(this->empty(), parameters.first_rank() + block)
                       : 0;
  }

  __device__ void wait() const { this->wait_until_ready(is_transposed_); }

  /// One lane arrives at each block's. The others get 0.
  [[nodiscard]] __device__ std::uint32_t remote_empty_barrier() const {
    return first_empty_ == 0 ? 0 : this->stage_barrier(first_empty_);
  }

  /// For a warp whose part doesn't exist.
  __device__ void stand_by(int steps) {
#pragma unroll 1
    for (; steps > 0; --steps, this->advance()) {
      wait();
      __syncwarp();
      ptx::mbarrier_arrive_cluster(remote_empty_barrier());
    }
  }

 private:
  bool is_transposed_;
  std::uint32_t first_empty_;
};

struct WarpPart {
  int row;
  int column;
  int width;
};

/// Of a tile that may be `height` rows high, and has `columns`.
template <class Config>
__device__ __forceinline__ WarpPart part_of(int warp, int height, int columns) {
  const auto half_of = [](int width) {
    return ceil_div(width, 2 * Config::kStrip) * Config::kStrip;
  };
  const int group = warp / 4;
  const int quarter = group == 0 ? warp : 7 - warp;
  const int row = quarter % 2 * kWarpRows;
  const int half = half_of(columns);
  const int column = quarter / 2 * half;
  if (Config::kConsumers == 1 || height > kWarpgroupRows)
    return {group * kWarpgroupRows + row, column, half};
  const int first = half_of(half);
  return {row, column + group * first, group == 0 ? first : half - first};
}

/// The writer takes 16 rows at a time.
template <class Config>
__device__ __forceinline__ void store_through_tma(TileWriter<Config>& writer,
                                                  const typename Config::Sums& sums,
                                                  const Place& part) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if (part.rows <= 32 * half) break;
    Accumulators<typename Config::Sum, Spacing<2, 1, 8>, typename Config::Sums::Across> rows;
    rows.for_each(Place{.columns = Config::kMostColumns},
                  [&](auto& sum, int i, int j) { sum = sums.values[2 * half + i][j]; });
    writer.accept(rows, part.from(32 * half, 0), false);
  }
}

/// `warp` counts the consumers' warps only.
template <class Config>
  requires Config::kWarpsWorkAlone
__device__ __forceinline__ void consume(const PersistentParameters<Config>& parameters,
                                        const CUtensorMap& c_map, unsigned char* shared, Work work,
                                        int warp) {
  WarpPipeline<Config> pipeline(parameters, shared);
  TileWriter<Config> writer(parameters, c_map, shared, warp);
  Mailbox<Config> mailbox(parameters, shared);
  const auto& epilogue = parameters.epilogue;
  start(parameters);
  for (; work.steps > 0; work = mailbox.take_work()) {
    const auto [row, column, width] =
        part_of<Config>(warp, parameters.plan.rows(), work.tile.columns);
    const Place part = work.tile.from(row, column).at_most(32 + kWarpRows, width);
    bool stores = part.rows > 0 && part.columns > 0;
    typename Config::Sums sums{};
    if (stores) {
      constexpr int kWidths = Config::kMostColumns / 2 / Config::kStrip;
      const int form = (part.rows > 32 ? kWidths : 0) + (part.columns - 1) / Config::kStrip;
      typename Config::MainLoop main_loop(parameters, work, row, column);
      switch_on<0, 2 * kWidths>(form, [&](auto number) __attribute__((always_inline)) {
        constexpr int kForm = decltype(number)::value;
        main_loop.template multiply<kForm / kWidths + 1, kForm % kWidths + 1>(sums, pipeline,
                                                                              work.steps);
      });
      main_loop.finish(sums);
    } else {
      pipeline.stand_by(work.steps);
    }
    const int2 corner = Config::MainLoop::corner_of(ptx::lane_index());
    const Place own = part.from(corner.x, corner.y);
    if (parameters.plan.cluster_splits > 1) {
      end_in_cluster(parameters, sums, own, work.tile, shared, warp);
      break;
    }
    if constexpr (has_stream_k(Config::kConsumers)) {
      if (stores && work.stream_k_tile >= 0) [[unlikely]]
        stores =
            fix_up(sums, own, parameters.fixup, work.stream_k_tile * 4 * Config::kConsumers + warp);
    }
    if (stores && parameters.swaps()) {
      epilogue.write_transposed(sums, own);
    } else if (stores) {
      epilogue.apply(sums, own);
      if (Config::kStoresWholeLines || parameters.stores_plainly || !parameters.c_is_aligned) {
        epilogue.store_at(sums, own, epilogue.index_of(own));
      } else if constexpr (!Config::kStoresWholeLines) {
        store_through_tma(writer, sums, part);
      }
    }
    __syncwarp();
    if (!work.more_follow) break;
  }
  writer.finish();
}

template <class Config>
Launcher warp_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const auto job = PersistentJob::of(problem, tiling);
  return launcher_of(job, persistent_launch<Config>(job, device), device);
}

}  // namespace gemmflops::gpu
