// Idea: fp32 with a few rows is bound by reading B, and a tile of `register` would spend more time
// on rows that don't exist. Here B streams through shared memory, and a thread keeps all the rows
// of two columns.
//
// Layout: a stage holds 32 values of k. A is K-major, and its values are broadcast to all threads.
// B lies as it does in global memory.
//
// Protocol: a multistage cp.async pipeline, with one __syncthreads a step.
#include "kernels/cuda/common/block_kernel.cuh"
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/shared_tile.cuh"
#include "kernels/cuda/gemv/tiles.hpp"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

template <std::size_t kIndex>
struct GemvConfig {
  static constexpr GemvTile kTile = kGemvTiles[kIndex];
  static constexpr int kRows = kTile.rows;
  static constexpr int kLinesOfA = kTile.a_lines();
  static constexpr int kColumns = kTile.columns;
  static constexpr int kStages = kTile.stages;
  static constexpr int kThreads = kTile.threads();
  static constexpr int kSharedBytes = kTile.shared_bytes();
  static constexpr bool kHasStreamK = GemvTile::has_stream_k();
  static constexpr bool kSumsInCluster = GemvTile::sums_in_cluster();
};

using Four = Pack<float, 4>;

/// Four values of one row, from `depth` on.
template <class Tile, bool kKMajor>
__device__ Four read_four(const unsigned char* tile, int row, int depth) {
  Four four;
  if constexpr (kKMajor) {
    four = *reinterpret_cast<const Four*>(tile + Tile::offset_of(row, 4 * depth));
  } else {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      four.lanes[i] = *reinterpret_cast<const float*>(tile + Tile::offset_of(depth + i, 4 * row));
  }
  return four;
}

template <class Config, bool kKMajorB>
__global__ void __launch_bounds__(Config::kThreads)
    gemv_kernel(const __grid_constant__ BlockParameters<Epilogue<float>> parameters) {
  using TileA = SharedTile<4, Config::kLinesOfA, true, Config::kThreads>;
  using TileB = SharedTile<4, Config::kColumns, kKMajorB, Config::kThreads>;
  constexpr int kStageBytes = TileA::kBytes + TileB::kBytes;
  extern __shared__ __align__(128) unsigned char stages[];

  const Piece piece = parameters.own_piece();
  if (piece.tile.rows <= 0) return;
  TileA a(parameters.a_data, parameters.a, piece.tile.matrix, piece.tile.row, piece);
  TileB b(parameters.b_data, parameters.b, piece.tile.b_matrix, piece.tile.column, piece);
  const auto column = static_cast<int>(threadIdx.x);
  Accumulators<float, Spacing<Config::kRows, Config::kRows>, Spacing<2, 1, Config::kThreads>>
      sums{};

  ptx::wait_for_previous_kernel();
  // The first rounds only fill the pipeline.
  int stage = 0;
#pragma unroll 1
  for (int step = 1 - Config::kStages; step < piece.steps; ++step) {
    ptx::cp_async_wait<Config::kStages - 2>();
    __syncthreads();
    a.copy_next(ptx::shared_address(stages) + stage);
    b.copy_next(ptx::shared_address(stages) + stage + TileA::kBytes);
    ptx::cp_async_commit();
    stage = stage + kStageBytes == Config::kSharedBytes ? 0 : stage + kStageBytes;
    if (step < 0) continue;
#pragma unroll
    for (int depth = 0; depth < TileA::kDepth; depth += 4) {
      const unsigned char* of_b = stages + stage + TileA::kBytes;
      const Four columns[2] = {read_four<TileB, kKMajorB>(of_b, column, depth),
                               read_four<TileB, kKMajorB>(of_b, column + Config::kThreads, depth)};
#pragma unroll
      for (int i = 0; i < Config::kRows; ++i) {
        const Four row = read_four<TileA, true>(stages + stage, i, depth);
#pragma unroll
        for (int j = 0; j < 8; ++j)
          sums.values[i][j % 2] += row.lanes[j / 2] * columns[j % 2].lanes[j / 2];
      }
    }
  }
  ptx::cp_async_wait<0>();
  parameters.template finish<Config>(sums, piece, 0, column, stages);
}

}  // namespace

Launcher gemv_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const KernelInputs inputs = inputs_of(problem, NativeKernel::kGemv);
  const std::size_t tile = index_of_tile(kGemvTiles, problem.dtype, tiling);
  const Launch launch = with_constant<kGemvTiles.size()>(tile, [&](auto index) {
    using Config = GemvConfig<decltype(index)::value>;
    return block_launch(inputs.b.k_major ? gemv_kernel<Config, true> : gemv_kernel<Config, false>,
                        Config::kThreads, Config::kSharedBytes, problem, tiling, inputs.a, inputs.b,
                        device);
  });
  return with_repacking({tiling.name(), launch}, problem, inputs, device);
}

}  // namespace gemmflops::gpu
