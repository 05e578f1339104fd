// Idea: tensor cores through mma.sync, as every card has them. On Hopper this instruction reaches
// the fp64 peak, but two thirds of the narrower ones.
//
// Layout: a stage holds 128 bytes of k of A and of B, swizzled, in the orientation that each has in
// global memory. Each warp multiplies its part of the tile from fragments of 32 bytes of k.
//
// Protocol: a multistage cp.async pipeline, with one __syncthreads a step. Fragments are read
// while those before them are multiplied. Turing has no cp.async: its loads wait in registers, and
// are stored just before the barrier.
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/shared_tile.cuh"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/mma/config.cuh"
#include "kernels/cuda/mma/warp_tile.cuh"
#include "kernels/cuda/ptx/indices.cuh"

namespace gemmflops::gpu {
namespace {

template <class Config, bool kKMajorA, bool kKMajorB>
__device__ __forceinline__ void multiply(const typename Config::Parameters& parameters) {
  using TileA =
      SharedTile<Config::kInputBytes, Config::kRows, kKMajorA, Config::kThreads, !Config::kTuring>;
  using TileB = SharedTile<Config::kInputBytes, Config::kColumns, kKMajorB, Config::kThreads,
                           !Config::kTuring>;
  using Warp = WarpTile<Config>;
  extern __shared__ __align__(128) unsigned char stages[];

  const Piece piece = parameters.own_piece();
  if (piece.tile.rows <= 0) return;
  TileA a(parameters.a_data, parameters.a, piece.tile.matrix, piece.tile.row, piece);
  TileB b(parameters.b_data, parameters.b, piece.tile.b_matrix, piece.tile.column, piece);
  const auto warp = static_cast<int>(threadIdx.x / 32);
  const int row = warp / Config::kWarpsAcross * Config::kWarpRows;
  const int column = warp % Config::kWarpsAcross * Config::kWarpColumns;
  const auto lane = static_cast<int>(threadIdx.x % 32);

  const auto fill_a = [&](int stage) { a.copy_next(ptx::shared_address(stages) + stage); };
  const auto fill_b = [&](int stage) {
    b.copy_next(ptx::shared_address(stages) + stage + TileA::kBytes);
    if constexpr (!Config::kTuring) ptx::cp_async_commit();
  };
  // After it the next stage is whole, and nobody reads this one any more.
  const auto await_next = [&]([[maybe_unused]] int last_filled) {
    if constexpr (Config::kTuring) {
      a.store(ptx::shared_address(stages) + last_filled);
      b.store(ptx::shared_address(stages) + last_filled + TileA::kBytes);
    } else {
      ptx::cp_async_wait<Config::kStages - 2>();
    }
    __syncthreads();
  };
  // A step is a row of strips: 16 columns by a quarter of its k. They are read two ahead, and A's
  // next quarter during the last two.
  constexpr int kStripsAcross = Config::kWarpColumns / 16;
  constexpr int kStrips = 4 * kStripsAcross;
  typename Warp::Fragment of_a[2][Warp::kDown];
  typename Warp::Fragment of_b[4];
  const auto read = [&](int stage, int strip) {
    const int quarter = strip / kStripsAcross;
    TileB::template read<true>(of_b[strip % 4], stages + stage + TileA::kBytes,
                               column + strip % kStripsAcross * 16, quarter);
#pragma unroll
    for (int i = 0; i < Warp::kDown; ++i) {
      if (strip % kStripsAcross == (Warp::kDown > 2 ? i / 2 : 0))
        TileA::template read<false>(of_a[quarter % 2][i], stages + stage, row + 16 * i, quarter);
    }
  };

  ptx::wait_for_previous_kernel();
#pragma unroll 1
  for (int step = 0; step < Config::kStages - 1; ++step) {
    fill_a(step * Config::kStageBytes);
    fill_b(step * Config::kStageBytes);
  }
  await_next(0);
  read(0, 0);
  read(0, 1);

  // The loop has no branch, so the copies can be issued among the multiplications.
  constexpr int kLastStage = (Config::kStages - 1) * Config::kStageBytes;
  Warp tile;
  int stage = 0;
  int vacant = kLastStage;
#pragma unroll 1
  for (int step = 0; step < piece.steps; ++step) {
    tile.begin_step(parameters.block_scales, piece.tile.from(row + lane / 4, column),
                    piece.first_step + step);
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      if (strip == kStrips - 2) {
        await_next(vacant);
        vacant = stage;
        stage = stage == kLastStage ? 0 : stage + Config::kStageBytes;
      }
      read(stage, (strip + 2) % kStrips);
      if (strip == 0) fill_a(vacant);
      if (strip == (Config::kTuring ? 0 : kStripsAcross)) fill_b(vacant);
      tile.add_product(of_a[strip / kStripsAcross % 2], of_b[strip % 4], strip % kStripsAcross);
    }
    tile.end_step();
  }
  if constexpr (!Config::kTuring) ptx::cp_async_wait<0>();
  // The largest tiles have no registers to keep their place in.
  const Piece place = Config::kRows == 128 && Config::kColumns >= 128
                          ? parameters.scheduler.at(ptx::block_index(), parameters.expert_offsets)
                          : piece;
  parameters.template finish<Config>(tile.sums, place, row + lane / 4, column + lane % 4 * 2,
                                     stages);
}

template <class Config, bool kKMajorA, bool kKMajorB>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    mma_kernel(const __grid_constant__ typename Config::Parameters parameters) {
  if constexpr (Config::kIsCompiled) {
    multiply<Config, kKMajorA, kKMajorB>(parameters);
  } else {
    __trap();
  }
}

template <class Config>
auto kernel_for(const MatrixDesc& a, const MatrixDesc& b) {
  if constexpr (Config::kInputBytes > 1) {
    if (!a.k_major) {
      return b.k_major ? mma_kernel<Config, false, true> : mma_kernel<Config, false, false>;
    }
    if (!b.k_major) return mma_kernel<Config, true, false>;
  }
  return mma_kernel<Config, true, true>;
}

template <bool kTuring, class Tiles>
Launch launch_for(const Tiles& tiles, const Problem& problem, const Tiling& tiling,
                  const KernelInputs& inputs, Device& device) {
  const std::size_t tile = index_of_tile(tiles, mma_dtype(problem), tiling);
  return with_constant<std::tuple_size_v<Tiles>>(tile, [&](auto index) {
    using Config = MmaConfig<kTuring, decltype(index)::value>;
    return block_launch(kernel_for<Config>(inputs.a, inputs.b), Config::kThreads,
                        Config::kStages * Config::kStageBytes, problem, tiling, inputs.a, inputs.b,
                        device);
  });
}

}  // namespace

Launcher mma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const KernelInputs inputs = inputs_of(problem, tiling.kernel);
  const Launch launch = tiling.kernel == NativeKernel::kTuringMma
                            ? launch_for<true>(kTuringTiles, problem, tiling, inputs, device)
                            : launch_for<false>(kMmaTiles, problem, tiling, inputs, device);
  return with_repacking({tiling.name(), launch}, problem, inputs, device);
}

}  // namespace gemmflops::gpu
