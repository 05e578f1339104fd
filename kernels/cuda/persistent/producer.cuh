// The producers: a thread that issues the TMA loads of A, one for those of B and, where there are
// block scales, the warp that fetches those.
#pragma once

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/persistent/pipeline.cuh"
#include "kernels/cuda/persistent/queue.cuh"

namespace gemmflops::gpu {

/// Takes a block's loads of one operand of one tile, step by step.
template <class Config>
class TmaLoader {
 public:
  __device__ TmaLoader(const CUtensorMap* maps, const TileLoads& loads)
      : map_(maps[loads.map]), loads_(loads) {}

  /// The choice of loop is made once, as a small tile's step would feel it. Where it `waits` for
  /// the kernel before, it does so at every step, which is no slower than a test for the first.
  __device__ void load_steps(Pipeline<Config>& pipeline, int steps, bool waits) {
    const auto each_step = [&](const auto& load) {
#pragma unroll 1
      do {
        pipeline.wait_until_empty();
        ptx::mbarrier_arrive_expect_tx(pipeline.full(), loads_.bytes);
        if (waits) ptx::griddepcontrol_wait();
        load(pipeline.a() + loads_.offset);
        pipeline.advance();
      } while (--steps > 0);
    };
    if (loads_.end_row == 0) [[unlikely]] {
      each_step([](std::uint32_t) {});
    } else if (loads_.ranks == 0) {
      each_step([&](std::uint32_t first) {
        take_step([&](int row, ptx::BoxCorner corner) {
          ptx::tma_load(first + row * kLineBytes, map_, corner, pipeline.full(), loads_.eviction);
        });
      });
    } else {
      const auto ranks = static_cast<std::uint16_t>(loads_.ranks);
      each_step([&](std::uint32_t first) {
        take_step([&](int row, ptx::BoxCorner corner) {
          ptx::tma_multicast(first + row * kLineBytes, map_, corner, pipeline.full(), ranks,
                             loads_.eviction);
        });
      });
    }
  }

  /// Starts steps on their way from DRAM while the kernel before may still be running.
  __device__ void prefetch(Prefetch steps) {
    if (loads_.end_row == 0) return;
    loads_.corner.along += steps.first * loads_.along_stride;
    loads_.corner.line += steps.first * loads_.line_stride;
    loads_.along_stride *= steps.stride;
    loads_.line_stride *= steps.stride;
#pragma unroll 1
    do {
      take_step(
          [&](int, ptx::BoxCorner corner) { ptx::tma_prefetch(map_, corner, loads_.eviction); });
    } while (--steps.count > 0);
  }

 private:
  /// `use` gets each box's first row within the tile, and its corner.
  template <class Use>
  __device__ void take_step(const Use& use) {
    ptx::BoxCorner& corner = loads_.corner;
    int row = 0;
#pragma unroll 1
    do {
      use(row, {corner.along + row, corner.line, corner.matrix});
      row += loads_.box_rows;
    } while (Config::kLoadsMnMajor && row < loads_.end_row);
    corner.along += loads_.along_stride;
    corner.line += loads_.line_stride;
  }

  const CUtensorMap& map_;
  TileLoads loads_;
};

template <class Config>
__device__ void produce(const PersistentParameters<Config>& parameters, const CUtensorMap* maps,
                        Pipeline<Config> pipeline, QueuedWalk<Config> walk, TableLine line,
                        int operand) {
  const auto load = [&](const TileLoads& loads, int steps, bool waits) {
    if (steps > 0) TmaLoader<Config>(maps, loads).load_steps(pipeline, steps, waits);
    return steps > 0;
  };
  // The table's pieces share the first one's code, as a second copy would start cold. The
  // walk has a loop of its own, or the compiler would prepare it ahead of the first.
  bool more_follow = false;
#pragma unroll 1
  for (unsigned wave = 1;; ++wave) {
    more_follow = load(line.loads, line.work.steps, !parameters.plan.grid.is_second()) &&
                  line.work.more_follow != 0;
    if (!more_follow || parameters.plan.source != PieceSource::kTable) break;
    line = read_line(own_line(parameters.plan, wave, operand));
  }
  if (more_follow) {
    do {
      walk.advance_loader(operand);
    } while (load(walk.loads(operand), walk.work().steps, false));
  }
  walk.finish_loader(operand);
  // A block must not exit while another can still signal its barriers.
  if (parameters.plan.multicast_blocks() == 1 || operand > 0) return;
#pragma unroll 1
  for (int stage = 0; stage < parameters.plan.shared.stages; ++stage, pipeline.advance())
    pipeline.wait_until_empty();
}

/// A step is one scale block. Unlike TMA, cp.async takes an expert's rows wherever they start. What
/// it leaves out only reaches parts of C that don't exist.
template <class Config>
__device__ void produce_scales(const PersistentParameters<Config>& parameters,
                               Pipeline<Config> pipeline, QueuedWalk<Config> walk, Work work) {
  static_assert(Config::kDepth == kScaleBlock);
  const BlockScales& scales = parameters.block_scales;
  const auto lane = static_cast<int>(threadIdx.x % 32);
  for (; work.steps > 0; work = walk.next_work()) {
    const Place own = work.tile.from(lane, lane * scale_group(parameters.plan.columns()));
    const Index depth = Index{work.first_step} * kScaleBlock;
    const float* of_a = scales.a + scales.a_desc.index(own.matrix, own.row, depth);
    const float* of_b = scales.b + scales.b_desc.index(own.b_matrix, own.column, depth);
#pragma unroll 1
    for (int left = work.steps; left > 0; --left) {
      pipeline.wait_until_empty();
      const std::uint32_t target = pipeline.scales() + 4 * lane;
#pragma unroll
      for (int row = 0; row < Config::kRows; row += 32) {
        if (row < own.rows) ptx::cp_async_word(target + 4 * row, of_a + row);
      }
      if (own.columns > 0) ptx::cp_async_word(target + 4 * Config::kRows, of_b);
      ptx::mbarrier_arrive_after_cp_async(pipeline.full());
      pipeline.advance();
      of_a += work.direction * scales.a_desc.depth_stride;
      of_b += work.direction;
    }
  }
  // Its arrivals must not outlive it.
  ptx::cp_async_commit();
  ptx::cp_async_wait<0>();
}

}  // namespace gemmflops::gpu
