// Idea: tensor cores through mma.sync, as every card from compute capability 8.0 has them. On
// Hopper this instruction reaches the fp64 peak, but two thirds of the narrower ones.
//
// Layout: a stage holds 128 bytes of k of A and of B, swizzled, in the orientation that each has in
// global memory. Each warp multiplies its part of the tile from fragments of 32 bytes of k.
//
// Protocol: a multistage cp.async pipeline, with one __syncthreads a step. Each fragment is read
// while the one before it is multiplied.
#include "kernels/cuda/common/block_kernel.cuh"
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/shared_tile.cuh"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/ptx/mma.cuh"

namespace gemmflops::gpu {
namespace {

template <std::size_t kIndex>
struct MmaConfig : Types<kMmaTiles[kIndex].dtype> {
  static constexpr MmaTile kTile = kMmaTiles[kIndex];
  using Parameters = BlockParameters<EpilogueOf<kTile.dtype>>;
  static constexpr int kInputBytes = size_of(MmaConfig::kInput);
  static constexpr int kRows = kTile.rows;
  static constexpr int kColumns = kTile.columns;
  static constexpr int kWarpRows = kTile.warp_rows;
  static constexpr int kStages = kTile.stages;
  static constexpr int kBlocksPerSm = kTile.blocks_per_sm;
  static constexpr int kWarpsAcross = kColumns / kMmaWarpColumns;
  static constexpr int kThreads = kTile.threads();
  static constexpr int kStageBytes = (kRows + kColumns) * 128;
  static constexpr bool kHasStreamK = kTile.has_stream_k();
  static constexpr bool kSumsInCluster = kTile.sums_in_cluster();
  static_assert(kTile.shared_bytes() <= 99 * 1024, "the least that a card of 8.x allows a block");

  /// What a lane holds of 16 rows over 32 bytes of k.
  using Word = std::conditional_t<kInputBytes == 8, double, std::uint32_t>;
  static constexpr int kWords = 16 / sizeof(Word);
};

template <class Config>
struct WarpTile {
  static constexpr int kDown = Config::kWarpRows / 16;
  static constexpr int kAcross = kMmaWarpColumns / 8;
  using Word = typename Config::Word;
  using Sum = typename Config::Sum;

  struct Fragments {
    Word a[kDown][Config::kWords];
    Word b[kAcross / 2][Config::kWords];
  };

  Accumulators<Sum, Spacing<2 * kDown, 1, 8>, Spacing<2 * kAcross, 2, 8>> sums{};

  __device__ void add_product(const Fragments& fragments) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      // B was read 16 columns at a time, and the instruction takes 8.
      Word b[Config::kWords / 2];
#pragma unroll
      for (int i = 0; i < Config::kWords / 2; ++i) b[i] = fragments.b[j / 2][2 * i + j % 2];
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        ptx::mma<Config::kInput>(&sums.values[2 * i][2 * j], &sums.values[2 * i + 1][2 * j],
                                 fragments.a[i], b);
      }
    }
  }
};

template <class Config, bool kKMajorA, bool kKMajorB>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    mma_kernel(const __grid_constant__ typename Config::Parameters parameters) {
  using TileA = SharedTile<Config::kInputBytes, Config::kRows, kKMajorA, Config::kThreads>;
  using TileB = SharedTile<Config::kInputBytes, Config::kColumns, kKMajorB, Config::kThreads>;
  using Warp = WarpTile<Config>;
  extern __shared__ __align__(128) unsigned char stages[];

  const Piece piece = parameters.own_piece();
  if (piece.tile.rows <= 0) return;
  TileA a(parameters.a_data, parameters.a, piece.tile.matrix, piece.tile.row, piece);
  TileB b(parameters.b_data, parameters.b, piece.tile.b_matrix, piece.tile.column, piece);
  const auto warp = static_cast<int>(threadIdx.x / 32);
  const int row = warp / Config::kWarpsAcross * Config::kWarpRows;
  const int column = warp % Config::kWarpsAcross * kMmaWarpColumns;

  const auto fill_a = [&](int stage) { a.copy_next(ptx::shared_address(stages) + stage); };
  const auto fill_b = [&](int stage) {
    b.copy_next(ptx::shared_address(stages) + stage + TileA::kBytes);
    ptx::cp_async_commit();
  };
  typename Warp::Fragments fragments[2];
  const auto read = [&](int stage, int quarter) {
#pragma unroll
    for (int i = 0; i < Warp::kDown; ++i) {
      TileA::read(fragments[quarter % 2].a[i], stages + stage, row + 16 * i, quarter);
    }
#pragma unroll
    for (int j = 0; j < Warp::kAcross / 2; ++j) {
      TileB::read(fragments[quarter % 2].b[j], stages + stage + TileA::kBytes, column + 16 * j,
                  quarter);
    }
  };

  ptx::wait_for_previous_kernel();
#pragma unroll 1
  for (int step = 0; step < Config::kStages - 1; ++step) {
    fill_a(step * Config::kStageBytes);
    fill_b(step * Config::kStageBytes);
  }
  ptx::cp_async_wait<Config::kStages - 2>();
  __syncthreads();
  read(0, 0);

  // The loop has no branch, so the copies can be issued among the multiplications.
  constexpr int kLastStage = (Config::kStages - 1) * Config::kStageBytes;
  Warp tile;
  int stage = 0;
  int vacant = kLastStage;
#pragma unroll 1
  for (int step = 0; step < piece.steps; ++step) {
#pragma unroll
    for (int quarter = 0; quarter < 3; ++quarter) {
      read(stage, quarter + 1);
      if (quarter == 0) fill_a(vacant);
      if (quarter == 1) fill_b(vacant);
      tile.add_product(fragments[quarter % 2]);
    }
    // After this barrier the next stage is whole, and nobody reads this one any more.
    ptx::cp_async_wait<Config::kStages - 2>();
    __syncthreads();
    vacant = stage;
    stage = stage == kLastStage ? 0 : stage + Config::kStageBytes;
    read(stage, 0);
    tile.add_product(fragments[1]);
  }
  ptx::cp_async_wait<0>();
  const auto lane = static_cast<int>(threadIdx.x % 32);
  // The largest tile has no registers to keep its place in.
  const Piece place = Config::kHasStreamK
                          ? parameters.scheduler.at(ptx::block_index(), parameters.expert_offsets)
                          : piece;
  parameters.template finish<Config>(tile.sums, place, row + lane / 4, column + lane % 4 * 2,
                                     stages);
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

}  // namespace

Launcher mma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const KernelInputs inputs = inputs_of(problem, NativeKernel::kMma);
  const std::size_t tile = index_of_tile(kMmaTiles, problem.dtype, tiling);
  const Launch launch = with_constant<kMmaTiles.size()>(tile, [&](auto index) {
    using Config = MmaConfig<decltype(index)::value>;
    return block_launch(kernel_for<Config>(inputs.a, inputs.b), Config::kThreads,
                        Config::kStages * Config::kStageBytes, problem, tiling, inputs.a, inputs.b,
                        device);
  });
  return with_repacking({tiling.name(), launch}, problem, inputs, device);
}

}  // namespace gemmflops::gpu
