// Tensor cores through mma.sync, as every card from compute capability 8.0 has them. cp.async fills
// a ring of stages, and each warp multiplies its part of the tile from fragments that it reads one
// step ahead. On Hopper this instruction reaches the fp64 peak, but two thirds of the narrower
// ones.
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/matrices.cuh"
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/common/tail.cuh"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/mma/shared_tile.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/ptx/mma.cuh"

namespace gemmflops::gpu {
namespace {

constexpr int kWarpColumns = 32;

template <class MatricesType, Scalar kInputType, int kTileRows, int kTileColumns, int kRowsEach,
          int kStageCount, int kBlocks>
struct MmaConfig {
  using Matrices = MatricesType;
  using Sum = typename Matrices::Sum;
  static constexpr Scalar kInput = kInputType;
  static constexpr int kInputBytes = size_of(kInput);
  static constexpr int kRows = kTileRows;
  static constexpr int kColumns = kTileColumns;
  static constexpr int kWarpRows = kRowsEach;
  static constexpr int kStages = kStageCount;
  static constexpr int kBlocksPerSm = kBlocks;
  static constexpr int kWarpsAcross = kColumns / kWarpColumns;
  static constexpr int kThreads = 32 * kWarpsAcross * (kRows / kWarpRows);
  static constexpr int kStageBytes = (kRows + kColumns) * 128;
  static_assert(kStages * kStageBytes <= 99 * 1024, "the least that a card of 8.x allows a block");

  /// What a lane holds of 16 rows over 32 bytes of k.
  using Word = std::conditional_t<kInputBytes == 8, double, std::uint32_t>;
  static constexpr int kWords = 16 / sizeof(Word);
};

template <class Matrices>
struct MmaParameters {
  Problem problem;
  Matrices matrices;
  Operand a;
  Operand b;
  Schedule schedule;
  typename Matrices::Sum* partial_sums;
  TailMeeting meeting;
};

template <class Config>
struct WarpTile {
  static constexpr int kDown = Config::kWarpRows / 16;
  static constexpr int kAcross = kWarpColumns / 8;
  using Word = typename Config::Word;
  using Sum = typename Config::Sum;

  struct Fragments {
    Word a[kDown][Config::kWords];
    Word b[kAcross / 2][Config::kWords];
  };

  Sum sums[kDown][kAcross][4] = {};

  __device__ void add_product(const Fragments& fragments) {
#pragma unroll
    for (int j = 0; j < kAcross; ++j) {
      // B was read 16 columns at a time, and the instruction takes 8.
      Word b[Config::kWords / 2];
#pragma unroll
      for (int i = 0; i < Config::kWords / 2; ++i) b[i] = fragments.b[j / 2][2 * i + j % 2];
#pragma unroll
      for (int i = 0; i < kDown; ++i) ptx::mma<Config::kInput>(sums[i][j], fragments.a[i], b);
    }
  }

  /// `top` and `left` are those of the lane's first sum.
  template <class Matrices>
  __device__ void write(const Matrices& matrices, const Problem& problem, Index matrix, Index top,
                        Index left) const {
    using Output = typename Matrices::Output;
    const bool whole_pairs = problem.n % 2 == 0 && matrices.c0 == nullptr;
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
      if (top + 8 * i >= problem.m) break;
      const Index first = problem.c_index(matrix, top + 8 * i, left);
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        const Sum* pair = &sums[i / 2][j][i % 2 * 2];
        if (left + 8 * j >= problem.n) break;
        if (whole_pairs) {
          *reinterpret_cast<Pack<Output, 2>*>(matrices.c + first + 8 * j) = {
              static_cast<Output>(matrices.alpha * pair[0]),
              static_cast<Output>(matrices.alpha * pair[1])};
        } else {
          matrices.write(first + 8 * j, pair[0]);
          if (left + 8 * j + 1 < problem.n) matrices.write(first + 8 * j + 1, pair[1]);
        }
      }
    }
  }
};

template <class Config, bool kKMajorA, bool kKMajorB>
__global__ void __launch_bounds__(Config::kThreads, Config::kBlocksPerSm)
    mma_kernel(const __grid_constant__ MmaParameters<typename Config::Matrices> parameters) {
  using TileA = MmaTile<Config::kInputBytes, Config::kRows, kKMajorA, Config::kThreads>;
  using TileB = MmaTile<Config::kInputBytes, Config::kColumns, kKMajorB, Config::kThreads>;
  using Warp = WarpTile<Config>;
  extern __shared__ __align__(128) unsigned char stages[];

  const Piece piece = parameters.schedule.at(blockIdx.x);
  const Index top = Index{piece.down} * Config::kRows;
  const Index left = Index{piece.across} * Config::kColumns;
  TileA a(parameters.matrices.a, parameters.a, piece.matrix, top, piece);
  TileB b(parameters.matrices.b, parameters.b, piece.matrix, left, piece);
  const auto warp = static_cast<int>(threadIdx.x / 32);
  const int row = warp / Config::kWarpsAcross * Config::kWarpRows;
  const int column = warp % Config::kWarpsAcross * kWarpColumns;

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

  if (Config::kInputBytes == 8 && Config::kBlocksPerSm == 1 && piece.tail_tile >= 0 &&
      !join_tail(tile.sums, parameters.meeting, piece.tail_tile * (Config::kThreads / 32) + warp,
                 piece.split)) {
    return;
  }
  const Problem& problem = parameters.problem;
  const Index own_top = top + row + threadIdx.x % 32 / 4;
  const Index own_left = left + column + threadIdx.x % 4 * 2;
  if (parameters.partial_sums == nullptr) {
    tile.write(parameters.matrices, problem, piece.matrix, own_top, own_left);
  } else {
    tile.write(raw_sums_at(parameters.partial_sums + piece.split * problem.c_elements()), problem,
               piece.matrix, own_top, own_left);
  }
}

template <class Config>
auto kernel_for(const Operand& a, const Operand& b) {
  if constexpr (Config::kInputBytes == 2 || Config::kInputBytes == 8) {
    if (!a.k_major) {
      return b.k_major ? mma_kernel<Config, false, true> : mma_kernel<Config, false, false>;
    }
    if (!b.k_major) return mma_kernel<Config, true, false>;
  }
  return mma_kernel<Config, true, true>;
}

template <class Config>
Launcher make_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  using Matrices = typename Config::Matrices;
  const Repack a(Operand::a_of(problem), device);
  const Repack b(Operand::b_of(problem), device);
  const SplitK split_k(problem, tiling.splits, device);
  const TailScratch tail(problem, tiling, device);
  const Schedule schedule(problem, tiling);
  const LaunchShape shape{flat_grid(schedule.pieces()), Config::kThreads,
                          Config::kStages * Config::kStageBytes, can_overlap(device.info())};
  const auto kernel = kernel_for<Config>(a.operand(), b.operand());
  load_kernel(kernel, shape.shared_bytes);
  return {tiling.name() + describe_repacking(problem), [=](const Operands& operands, void* stream) {
            const Operands packed{a.run(operands.a, stream), b.run(operands.b, stream), operands.c0,
                                  operands.c};
            launch(kernel, shape, stream,
                   MmaParameters<Matrices>{
                       problem, Matrices::of(problem, packed), a.operand(), b.operand(), schedule,
                       static_cast<typename Config::Sum*>(split_k.partial_sums()), tail.meeting()});
            split_k.reduce(operands, stream);
          }};
}

template <class Matrices, Scalar kInput>
using NarrowConfig = MmaConfig<Matrices, kInput, 128, 128, 64, 3, 1>;

template <int kRows, int kColumns, int kWarpRows, int kStages, int kBlocksPerSm>
using Fp64Config =
    MmaConfig<Fp64Matrices, Scalar::kF64, kRows, kColumns, kWarpRows, kStages, kBlocksPerSm>;

}  // namespace

Launcher mma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  switch (problem.dtype) {
    case Dtype::kFp16:
      return make_launcher<NarrowConfig<Fp16Matrices, Scalar::kF16>>(problem, tiling, device);
    case Dtype::kBf16:
      return make_launcher<NarrowConfig<Bf16Matrices, Scalar::kBf16>>(problem, tiling, device);
    case Dtype::kTf32:
      return make_launcher<NarrowConfig<Fp32Matrices, Scalar::kTf32>>(problem, tiling, device);
    case Dtype::kInt8:
      return make_launcher<NarrowConfig<Int8Matrices, Scalar::kI8>>(problem, tiling, device);
    default:
      break;
  }
  if (tiling.rows == 64) {
    return make_launcher<Fp64Config<64, 64, 32, 4, 3>>(problem, tiling, device);
  }
  if (tiling.columns == 64) {
    return make_launcher<Fp64Config<128, 64, 64, 4, 2>>(problem, tiling, device);
  }
  return make_launcher<Fp64Config<128, 128, 64, 3, 1>>(problem, tiling, device);
}

}  // namespace gemmflops::gpu
