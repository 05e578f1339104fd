// A block computes a 32×32 tile of C. It walks along k, each time copying one tile of A and one of
// B into shared memory, so that a value read from global memory serves 32 multiply-adds. Shared
// memory's speed is then the limit, which `register` lifts.
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/inputs.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kTile = kTiledTiling.rows;
constexpr int kThreadRows = 8;  // A block is 32×8 threads, and each has every eighth row.
constexpr int kRowsEach = kTile / kThreadRows;
// The padding spreads a column over the memory banks, and keeps rows aligned for 16-byte reads.
constexpr int kPitch = kTile + 4;

/// A thread's part of a tile of which rows×columns exist, with zeros for the rest. threadIdx.x
/// always runs along the stored rows, so the reads are coalesced in either layout.
template <class Sum>
struct TilePart {
  template <class Read>
  __device__ TilePart(bool is_transposed, int rows, int columns, const Read& read)
      : transposed(is_transposed) {
#pragma unroll
    for (int i = 0; i < kRowsEach; ++i) {
      // A branch around each read would make it wait for the one before.
      const Sum value = read(min(y(i), rows - 1), min(x(i), columns - 1));
      values[i] = y(i) < rows && x(i) < columns ? value : Sum{0};
    }
  }

  __device__ void store(Sum (&tile)[kTile][kPitch]) const {
#pragma unroll
    for (int i = 0; i < kRowsEach; ++i) tile[y(i)][x(i)] = values[i];
  }

  [[nodiscard]] __device__ int y(int i) const {
    return static_cast<int>(transposed ? threadIdx.x : threadIdx.y + i * kThreadRows);
  }
  [[nodiscard]] __device__ int x(int i) const {
    return static_cast<int>(transposed ? threadIdx.y + i * kThreadRows : threadIdx.x);
  }

  bool transposed;
  Sum values[kRowsEach];
};

template <class Inputs, class Sum = typename Inputs::Sum>
__global__ void __launch_bounds__(kTile* kThreadRows, sizeof(typename Inputs::Input) > 1
                                                          ? kTiledTiling.blocks_per_sm
                                                          : 2)
    tiled_kernel(Inputs inputs, TileScheduler scheduler, const std::int32_t* expert_offsets,
                 AnyEpilogue<Sum> epilogue) {
  __shared__ __align__(16) Sum a_tile[kTile][kPitch];
  __shared__ __align__(16) Sum b_tile[kTile][kPitch];
  const Problem& problem = inputs.problem;
  const Place tile = scheduler.at(blockIdx.x, expert_offsets).tile;
  if (tile.rows <= 0) return;

  Accumulators<Sum, Spacing<kRowsEach, 1, kThreadRows>, Spacing<1>> sums{};
  for (Index first = 0; first < problem.k; first += kTile) {
    const auto depths = static_cast<int>(problem.k - first);
    const TilePart<Sum> a(problem.layout.a_transposed, tile.rows, depths, [&](int y, int x) {
      return inputs.a(tile.matrix, tile.row + y, first + x);
    });
    const TilePart<Sum> b(problem.layout.b_transposed, depths, tile.columns, [&](int y, int x) {
      return inputs.b(tile.b_matrix, first + y, tile.column + x);
    });
    a.store(a_tile);
    b.store(b_tile);
    __syncthreads();  // The tiles are whole.
#pragma unroll
    for (int depth = 0; depth < kTile; ++depth) {
      for (int i = 0; i < kRowsEach; ++i) {
        sums.values[i][0] +=
            a_tile[threadIdx.y + i * kThreadRows][depth] * b_tile[depth][threadIdx.x];
      }
    }
    __syncthreads();  // Nobody still reads them.
  }
  epilogue.write(sums, tile.from(static_cast<int>(threadIdx.y), static_cast<int>(threadIdx.x)));
}

}  // namespace

std::vector<Launcher> prepare_tiled(const Problem& problem, Device& /*device*/) {
  const TileScheduler scheduler(problem, kTiledTiling);
  const unsigned grid = flat_grid(scheduler.pieces());
  const dim3 block(kTile, kThreadRows);
  return {{kTiledTiling.name(), [=](const Operands& operands, void* stream) {
             with_types(problem.dtype, [&](auto types) {
               using Inputs = InputsOf<decltype(types)>;
               tiled_kernel<<<grid, block, 0, static_cast<cudaStream_t>(stream)>>>(
                   Inputs(problem, operands), scheduler, expert_offsets(problem, operands),
                   AnyEpilogue<typename Inputs::Sum>(Output::of(problem, operands)));
             });
           }}};
}

}  // namespace gemmflops::gpu
