// Idea: each thread keeps up to 128 accumulators in registers, so that a few 16-byte reads of
// shared memory feed as many multiply-adds. The limit is instruction issue: every instruction that
// is not a multiply-add takes the place of one.
//
// Layout: shared memory has two stages, each with `depth` lines of A and of B, both MN-major. A
// thread's rows and columns are runs of 16 bytes, spread over its warp's part of the tile.
//
// Protocol: loads are double-buffered twice. The next stage comes from global memory, through
// registers, while this one is multiplied, and so does the next fragment from shared memory. One
// __syncthreads a step swaps the stages.
#include "kernels/cuda/common/block_kernel.cuh"
#include "kernels/cuda/common/outer_product.cuh"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/register/loader.cuh"
#include "kernels/cuda/register/tiles.hpp"

namespace gemmflops::gpu {
namespace {

template <std::size_t kIndex>
struct Config {
  static constexpr RegisterTile kTile = kRegisterTiles[kIndex];
  using Value = typename Types<kTile.dtype>::Sum;
  static constexpr int kTileM = kTile.rows;
  static constexpr int kTileN = kTile.columns;
  static constexpr int kTileK = kTile.depth();
  static constexpr int kThreadM = kTile.thread_rows;
  static constexpr int kThreadN = kTile.thread_columns;
  static constexpr int kBlocksPerSm = kTile.blocks_per_sm;
  static constexpr int kThreads = kTile.threads();
  static constexpr int kWarpsAcross = kTileN / (kLanesAcross * kThreadN);
  static constexpr int kPack = 16 / sizeof(Value);
  static constexpr int kSizeA = kTileK * kTilePitch<Value, kTileM>;
  static constexpr int kStageSize = kSizeA + kTileK * kTilePitch<Value, kTileN>;
  static constexpr bool kHasStreamK = kTile.has_stream_k();
  static constexpr bool kSumsInCluster = kTile.sums_in_cluster();
  static constexpr int kSharedSize = kTile.shared_bytes() / sizeof(Value);
  static_assert(2 * kStageSize <= kSharedSize);
  using Sums = Accumulators<Value, Spacing<kThreadM, kPack, kPack * kLanesDown>,
                            Spacing<kThreadN, kPack, kPack * kLanesAcross>>;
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

/// Reading single elements takes more registers than two large blocks have, or on 10.0 than four
/// small ones.
template <class S>
constexpr int blocks_per_sm(Access access) {
  if (access != Access::kElements) return S::kBlocksPerSm;
  return S::kThreads == 256 ? 1 : std::min(S::kBlocksPerSm, GEMMFLOPS_ARCH == 100 ? 3 : 4);
}

template <class S, Access kAccessA, Access kAccessB, class T = typename S::Value>
__global__ void __launch_bounds__(S::kThreads, blocks_per_sm<S>(kAccessA))
    register_kernel(const __grid_constant__ BlockParameters<Epilogue<T>> parameters,
                    Condition condition) {
  using LoaderA = TileLoader<T, S::kTileM, S::kTileK, S::kThreads, kAccessA>;
  using LoaderB = TileLoader<T, S::kTileN, S::kTileK, S::kThreads, kAccessB>;
  __shared__ __align__(16) T stages[S::kSharedSize];

  const Piece piece = parameters.own_piece();
  const Place& tile = piece.tile;
  ptx::wait_for_previous_kernel();
  if (!condition.holds() || tile.rows <= 0) return;
  const Index k = parameters.a.depth;
  const Index first_depth = k - round_up<Index>(k, S::kTileK) + Index{piece.first_step} * S::kTileK;
  LoaderA a(parameters.a_data, parameters.a, tile.matrix, tile.row, first_depth, stages);
  LoaderB b(parameters.b_data, parameters.b, tile.b_matrix, tile.column, first_depth,
            stages + S::kSizeA);

  const auto warp = static_cast<int>(threadIdx.x / 32);
  const int2 lane = place_of_lane(static_cast<int>(threadIdx.x % 32));
  const int row = warp / S::kWarpsAcross * kLanesDown * S::kThreadM + lane.x * S::kPack;
  const int column = warp % S::kWarpsAcross * kLanesAcross * S::kThreadN + lane.y * S::kPack;

  typename S::Sums sums{};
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
  for (int left_to_do = piece.steps; left_to_do > 0; --left_to_do) {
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
  untie_from_epilogue(sums);
  parameters.template finish<S>(sums, piece, row, column, stages);
}

/// fp64 has only the form that reads single elements: other units are faster for it.
template <class S>
auto kernel_for(const Problem& problem) {
  if constexpr (std::is_same_v<typename S::Value, float>) {
    constexpr Access kAlongK = Access::kPacksAlongK;
    constexpr Access kAlongSide = Access::kPacksAlongSide;
    constexpr std::array kByLayout{
        register_kernel<S, kAlongSide, kAlongSide>, register_kernel<S, kAlongSide, kAlongK>,
        register_kernel<S, kAlongK, kAlongSide>, register_kernel<S, kAlongK, kAlongK>};
    if (reads_whole_packs(problem))
      return kByLayout.at((problem.a().k_major ? 2 : 0) + (problem.b().k_major ? 1 : 0));
  }
  return register_kernel<S, Access::kElements, Access::kElements>;
}

}  // namespace

Launcher register_launcher(const Problem& problem, const Tiling& tiling, Device& device,
                           Condition condition) {
  const std::size_t tile = index_of_tile(kRegisterTiles, problem.dtype, tiling);
  return with_constant<kRegisterTiles.size()>(tile, [&](auto index) -> Launcher {
    using S = Config<decltype(index)::value>;
    return {tiling.name(), block_launch(kernel_for<S>(problem), S::kThreads, 0, problem, tiling,
                                        problem.a(), problem.b(), device, condition)};
  });
}

}  // namespace gemmflops::gpu
