// Each thread keeps a patch of C in registers, so that a few 16-byte reads of shared memory feed up
// to 128 multiply-adds. Loads are pipelined twice: the next tile comes from global memory while
// this one is multiplied, and so does the next step's fragment from shared memory. The limit is
// instruction issue: every instruction that is not a multiply-add takes the place of one.
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/matrices.cuh"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/common/tail.cuh"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/register/loader.cuh"
#include "kernels/cuda/split/hazards.hpp"

namespace gemmflops::gpu {
namespace {

// A warp's lanes form a 4×8 grid, so most of them read what a neighbour reads.
constexpr int kLanesDown = 4;
constexpr int kLanesAcross = 8;

template <class T, int kRows, int kColumns, int kDepth, int kRowsEach, int kColumnsEach,
          int kBlocks>
struct Shape {
  using Value = T;
  static constexpr int kTileM = kRows;
  static constexpr int kTileN = kColumns;
  static constexpr int kTileK = kDepth;
  static constexpr int kThreadM = kRowsEach;
  static constexpr int kThreadN = kColumnsEach;
  static constexpr int kBlocksPerSm = kBlocks;
  static constexpr int kThreads = kRows / kRowsEach * (kColumns / kColumnsEach);
  static constexpr int kWarpsAcross = kColumns / (kLanesAcross * kColumnsEach);
  static constexpr int kPack = 16 / sizeof(T);
  static constexpr int kSizeA = kDepth * kTilePitch<T, kRows>;
  static constexpr int kStageSize = kSizeA + kDepth * kTilePitch<T, kColumns>;
};

/// A thread's values are packs spaced `kLanes` packs apart, which leaves no bank conflicts.
template <int kLanes, class T, int kCount>
__device__ void read_fragment(T (&fragment)[kCount], const T* first) {
  constexpr int kPack = 16 / sizeof(T);
#pragma unroll
  for (int i = 0; i < kCount; i += kPack) {
    const auto pack = *reinterpret_cast<const Pack<T, kPack>*>(first + i * kLanes);
#pragma unroll
    for (int lane = 0; lane < kPack; ++lane) fragment[i + lane] = pack.lanes[lane];
  }
}

/// Back and forth, so that each multiply-add reuses an operand of the one before. One that doesn't
/// reads three registers from two banks, which takes an extra cycle.
template <class T, int kRows, int kColumns>
__device__ void add_outer_product(T (&sums)[kRows][kColumns], const T (&a)[kRows],
                                  const T (&b)[kColumns]) {
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int step = 0; step < kColumns; ++step) {
      const int j = i % 2 == 0 ? step : kColumns - 1 - step;
      sums[i][j] += a[i] * b[j];
    }
  }
}

template <class S, class T>
__device__ void write_patch(const Problem& problem, const Matrices<T, T, T>& matrices,
                            const T (&sums)[S::kThreadM][S::kThreadN], Index matrix, Index top,
                            Index left) {
  using Packed = Pack<T, S::kPack>;
  const bool whole_packs = problem.n % S::kPack == 0 && matrices.c0 == nullptr;
#pragma unroll
  for (int i = 0; i < S::kThreadM; ++i) {
    const Index row = top + i / S::kPack * S::kPack * kLanesDown + i % S::kPack;
#pragma unroll
    for (int j = 0; j < S::kThreadN; j += S::kPack) {
      const Index column = left + Index{j} * kLanesAcross;
      if (row >= problem.m || column >= problem.n) continue;
      const Index index = problem.c_index(matrix, row, column);
      if (whole_packs) {
        Packed pack;
#pragma unroll
        for (int lane = 0; lane < S::kPack; ++lane) {
          pack.lanes[lane] = matrices.alpha * sums[i][j + lane];
        }
        *reinterpret_cast<Packed*>(matrices.c + index) = pack;
      } else {
#pragma unroll
        for (int lane = 0; lane < S::kPack; ++lane) {
          if (column + lane < problem.n) matrices.write(index + lane, sums[i][j + lane]);
        }
      }
    }
  }
}

template <class S, Access kAccessA, Access kAccessB, class T = typename S::Value>
__global__ void __launch_bounds__(S::kThreads, S::kBlocksPerSm)
    register_kernel(Problem problem, Matrices<T, T, T> matrices, Schedule schedule, T* partial_sums,
                    TailMeeting meeting, const unsigned* hazards) {
  using LoaderA = TileLoader<T, S::kTileM, S::kTileK, S::kThreads, kAccessA>;
  using LoaderB = TileLoader<T, S::kTileN, S::kTileK, S::kThreads, kAccessB>;
  __shared__ __align__(16) T stages[2 * S::kStageSize];

  ptx::wait_for_previous_kernel();
  if (hazards != nullptr && !must_fall_back(*hazards)) return;
  const Piece tile = schedule.at(blockIdx.x);
  const Index top = Index{tile.down} * S::kTileM;
  const Index left = Index{tile.across} * S::kTileN;
  const Index first_depth =
      problem.k - round_up<Index>(problem.k, S::kTileK) + Index{tile.first_step} * S::kTileK;
  LoaderA a({matrices.a + problem.a_index(tile.matrix, 0, 0), problem.m, problem.k,
             !problem.layout.a_transposed},
            top, first_depth, stages);
  LoaderB b({matrices.b + problem.b_index(tile.matrix, 0, 0), problem.n, problem.k,
             problem.layout.b_transposed},
            left, first_depth, stages + S::kSizeA);

  // In this zigzag, adjacent lanes share a pack of B and lanes two apart share one of A. Shared
  // memory serves such a warp in half the cycles.
  const auto warp = static_cast<int>(threadIdx.x / 32);
  const auto lane = static_cast<int>(threadIdx.x % 32);
  const int row =
      warp / S::kWarpsAcross * kLanesDown * S::kThreadM + (lane / 16 * 2 + lane % 2) * S::kPack;
  const int column =
      warp % S::kWarpsAcross * kLanesAcross * S::kThreadN + lane / 2 % kLanesAcross * S::kPack;

  T sums[S::kThreadM][S::kThreadN] = {};
  T a_fragments[2][S::kThreadM];
  T b_fragments[2][S::kThreadN];
  const T* a_line = stages + row;
  const T* b_line = stages + S::kSizeA + column;
  const auto read_fragments = [&](int depth) {
    read_fragment<kLanesDown>(a_fragments[depth % 2], a_line + depth * LoaderA::kPitch);
    read_fragment<kLanesAcross>(b_fragments[depth % 2], b_line + depth * LoaderB::kPitch);
  };
  const auto advance = [&](int depths, int further) {
    a_line += depths * LoaderA::kPitch + further;
    b_line += depths * LoaderB::kPitch + further;
  };

  int to_other_stage = S::kStageSize;
  a.store(to_other_stage);
  b.store(to_other_stage);
  __syncthreads();
  read_fragments(0);
#pragma unroll 1
  for (int left_to_do = tile.steps; left_to_do > 0; --left_to_do) {
    if (left_to_do > 1) {
      a.fetch_next();
      b.fetch_next();
    }
    // Given a longer stretch, ptxas shuffles the multiply-adds until a fifth of them reuse nothing.
#pragma unroll 1
    for (int pair = 1; pair < S::kTileK / 2; ++pair) {
      read_fragments(1);
      add_outer_product(sums, a_fragments[0], b_fragments[0]);
      read_fragments(2);
      add_outer_product(sums, a_fragments[1], b_fragments[1]);
      advance(2, 0);
    }
    // One barrier a tile is enough: the other stage was last read before the previous one.
    a.store(-to_other_stage);
    b.store(-to_other_stage);
    read_fragments(1);
    add_outer_product(sums, a_fragments[0], b_fragments[0]);
    __syncthreads();
    advance(2 - S::kTileK, to_other_stage);
    to_other_stage = -to_other_stage;
    read_fragments(0);
    add_outer_product(sums, a_fragments[1], b_fragments[1]);
  }
  if (S::kBlocksPerSm == 1 && tile.tail_tile >= 0 &&
      !join_tail(sums, meeting, tile.tail_tile * (S::kThreads / 32) + warp, tile.split)) {
    return;
  }
  if (partial_sums != nullptr)
    matrices = raw_sums_at(partial_sums + tile.split * problem.c_elements());
  write_patch<S>(problem, matrices, sums, tile.matrix, top + row, left + column);
}

template <class S>
auto kernel_for_layout(Layout layout) {
  constexpr Access kAlongK = Access::kPacksAlongK;
  constexpr Access kAlongSide = Access::kPacksAlongSide;
  if (layout.a_transposed) {
    return layout.b_transposed ? register_kernel<S, kAlongSide, kAlongK>
                               : register_kernel<S, kAlongSide, kAlongSide>;
  }
  return layout.b_transposed ? register_kernel<S, kAlongK, kAlongK>
                             : register_kernel<S, kAlongK, kAlongSide>;
}

template <class S>
auto kernel_for_any_rows() {
  return register_kernel<S, Access::kElements, Access::kElements>;
}

template <class S>
auto kernel_for(const Problem& problem) {
  const bool aligned_rows = problem.lda() % S::kPack == 0 && problem.ldb() % S::kPack == 0;
  return aligned_rows ? kernel_for_layout<S>(problem.layout) : kernel_for_any_rows<S>();
}

using Wide = Shape<float, 128, 256, 8, 8, 16, 1>;
using Narrow = Shape<float, 128, 64, 8, 8, 8, 3>;
using Low = Shape<float, 64, 128, 8, 8, 8, 3>;
using Skinny = Shape<float, 16, 128, 32, 4, 4, 2>;
using Fp64 = Shape<double, 128, 64, 8, 8, 4, 1>;

}  // namespace

Launcher register_launcher(const Problem& problem, const Tiling& tiling, Device& device,
                           const unsigned* hazards) {
  const SplitK split_k(problem, tiling.splits, device);
  const TailScratch tail(problem, tiling, device);
  const Schedule schedule(problem, tiling);
  const auto make_launcher = [&](auto tile, auto kernel) -> Launcher {
    using T = typename decltype(tile)::Value;
    const LaunchShape shape{flat_grid(schedule.pieces()), decltype(tile)::kThreads, 0,
                            can_overlap(device.info())};
    load_kernel(kernel);
    return {tiling.name(), [=](const Operands& operands, void* stream) {
              launch(kernel, shape, stream, problem, Matrices<T, T, T>::of(problem, operands),
                     schedule, static_cast<T*>(split_k.partial_sums()), tail.meeting(), hazards);
              split_k.reduce(operands, stream);
            }};
  };
  if (problem.dtype == Dtype::kFp64) return make_launcher(Fp64{}, kernel_for_any_rows<Fp64>());
  if (tiling.rows == Skinny::kTileM) return make_launcher(Skinny{}, kernel_for<Skinny>(problem));
  if (tiling.rows == Low::kTileM) return make_launcher(Low{}, kernel_for<Low>(problem));
  if (tiling.columns == Narrow::kTileN) return make_launcher(Narrow{}, kernel_for<Narrow>(problem));
  return make_launcher(Wide{}, kernel_for<Wide>(problem));
}

}  // namespace gemmflops::gpu
