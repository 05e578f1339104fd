// The producers: a thread that issues the TMA loads of A, one for those of B and, where there are
// block scales, the warp that fetches those.
#pragma once

#include "kernels/cuda/wgmma/pipeline.cuh"
#include "kernels/cuda/wgmma/walk.cuh"

namespace gemmflops::gpu {

/// A block's part in loading a tile of A (operand 0) or of B (1), step by step. A small tile's step
/// is no longer than the instructions that load it, so all that can be is worked out beforehand.
template <class Config>
class TmaLoader {
 public:
  __device__ TmaLoader(const WgmmaParameters<Config>& parameters, const TileWalk<Config>& walk,
                       int operand)
      : own_maps_(parameters.maps + operand),
        plan_(parameters.plans[operand]),
        multicast_(operand == 0 ? walk.multicast_of_a() : walk.multicast_of_b()),
        offset_((operand * Config::kRows + multicast_.half * (plan_.box_rows >> 1)) * kLineBytes) {
    move_to(walk, operand);
  }

  __device__ void move_to(const TileWalk<Config>& walk, int operand) {
    const Place tile = walk.tile();
    const int rows = max(operand == 0 ? tile.rows : tile.columns, 0);
    const bool is_edge = plan_.has_edge_map && rows < plan_.tile_side;
    map_ = own_maps_ + (is_edge ? 2 : 0);
    end_row_ = is_edge && multicast_.half > 0 ? 0 : rows;
    const int in_boxes =
        k_major() ? plan_.tile_side : (rows + plan_.box_rows - 1) & -plan_.box_rows;
    bytes_ = (is_edge || rows == 0 ? rows : in_boxes) * kLineBytes;
    const auto row = static_cast<int>(operand == 0 ? tile.row : tile.column);
    const int depth = walk.first_step() * Config::kDepth;
    const auto matrix = static_cast<int>(operand == 0 ? tile.matrix : tile.b_matrix);
    const int stride = walk.direction() * Config::kDepth;
    corner_ = k_major()
                  ? ptx::BoxCorner{depth, row + multicast_.half * (plan_.box_rows >> 1), matrix}
                  : ptx::BoxCorner{row, depth + multicast_.half * Config::kDepth / 2, matrix};
    along_stride_ = k_major() ? stride : 0;
    line_stride_ = stride - along_stride_;
  }

  /// The choice of loop is made once, for the same reason.
  __device__ void load_steps(Pipeline<Config>& pipeline, int steps) {
    const auto each_step = [&](const auto& load) {
#pragma unroll 1
      do {
        pipeline.wait_until_empty();
        ptx::mbarrier_arrive_expect_tx(pipeline.full(), bytes_);
        load(pipeline.a() + offset_);
        pipeline.advance();
      } while (--steps > 0);
    };
    if (end_row_ == 0) [[unlikely]] {
      each_step([](std::uint32_t) {});
    } else if (multicast_.ranks == 0) {
      each_step([&](std::uint32_t first) {
        take_step([&](int row, ptx::BoxCorner corner) {
          ptx::tma_load(first + row * kLineBytes, *map_, corner, pipeline.full(), plan_.eviction);
        });
      });
    } else {
      each_step([&](std::uint32_t first) {
        take_step([&](int row, ptx::BoxCorner corner) {
          ptx::tma_multicast(first + row * kLineBytes, *map_, corner, pipeline.full(),
                             multicast_.ranks, plan_.eviction);
        });
      });
    }
  }

  /// Starts a step on its way from DRAM while the kernel before may still be running. The loads
  /// themselves would queue behind any more.
  __device__ void prefetch_step() {
    if (end_row_ == 0) return;
    take_step(
        [&](int, ptx::BoxCorner corner) { ptx::tma_prefetch(*map_, corner, plan_.eviction); });
  }

 private:
  [[nodiscard]] __device__ bool k_major() const { return !Config::kLoadsMnMajor || plan_.k_major; }

  /// `use` gets each box's first row within the tile, and its corner.
  template <class Use>
  __device__ void take_step(const Use& use) {
    int row = 0;
#pragma unroll 1
    do {
      use(row, {corner_.along + row, corner_.line, corner_.matrix});
      row += plan_.box_rows;
    } while (Config::kLoadsMnMajor && row < end_row_);
    corner_.along += along_stride_;
    corner_.line += line_stride_;
  }

  const CUtensorMap* own_maps_;
  LoadPlan plan_;
  Multicast multicast_;
  int offset_;
  const CUtensorMap* map_ = nullptr;
  /// Where its own boxes end, and what arrives from all the blocks that share the tile.
  int end_row_ = 0;
  unsigned bytes_ = 0;
  ptx::BoxCorner corner_{};
  int along_stride_ = 0;
  int line_stride_ = 0;
};

template <class Config>
__device__ void produce(const WgmmaParameters<Config>& parameters, Pipeline<Config> pipeline,
                        TileWalk<Config> walk, TmaLoader<Config> loader, int operand) {
  for (; !walk.done(); walk.advance(), loader.move_to(walk, operand))
    loader.load_steps(pipeline, walk.steps());
  // A block must not exit while another can still signal its barriers.
  if (parameters.multicast_blocks() == 1 || operand > 0) return;
#pragma unroll 1
  for (int stage = 0; stage < parameters.shared.stages; ++stage, pipeline.advance())
    pipeline.wait_until_empty();
}

/// A step is one scale block. Unlike TMA, cp.async takes an expert's rows wherever they start. What
/// it leaves out only reaches parts of C that don't exist.
template <class Config>
__device__ void produce_scales(const WgmmaParameters<Config>& parameters, Pipeline<Config> pipeline,
                               TileWalk<Config> walk) {
  static_assert(Config::kDepth == kScaleBlock);
  const BlockScales& scales = parameters.block_scales;
  const auto lane = static_cast<int>(threadIdx.x % 32);
  for (; !walk.done(); walk.advance()) {
    const Place own = walk.tile().from(lane, lane * scale_group(parameters.columns));
    const Index depth = Index{walk.first_step()} * kScaleBlock;
    const float* of_a = scales.a + scales.a_desc.index(own.matrix, own.row, depth);
    const float* of_b = scales.b + scales.b_desc.index(own.b_matrix, own.column, depth);
#pragma unroll 1
    for (int left = walk.steps(); left > 0; --left) {
      pipeline.wait_until_empty();
      const std::uint32_t target = pipeline.scales() + 4 * lane;
#pragma unroll
      for (int row = 0; row < Config::kRows; row += 32) {
        if (row < own.rows) ptx::cp_async_word(target + 4 * row, of_a + row);
      }
      if (own.columns > 0) ptx::cp_async_word(target + 4 * Config::kRows, of_b);
      ptx::mbarrier_arrive_after_cp_async(pipeline.full());
      pipeline.advance();
      of_a += walk.direction() * scales.a_desc.depth_stride;
      of_b += walk.direction();
    }
  }
  // Its arrivals must not outlive it.
  ptx::cp_async_commit();
  ptx::cp_async_wait<0>();
}

}  // namespace gemmflops::gpu
