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

/// Copies a tile of which rows×columns exist, with zeros for the rest. threadIdx.x always runs
/// along the stored rows, so the reads are coalesced in either layout.
template <bool kTransposed, class Sum, class Read>
__device__ void load_tile(Sum (&tile)[kTile][kPitch], int rows, int columns, const Read& read) {
  const auto copy = [&](const auto& value_at) {
#pragma unroll
    for (int i = 0; i < kRowsEach; ++i) {
      const Index line = Index{threadIdx.y} + i * kThreadRows;
      const Index y = kTransposed ? threadIdx.x : line;
      const Index x = kTransposed ? line : threadIdx.x;
      tile[y][x] = value_at(y, x);
    }
  };
  // A branch around each read makes it wait for the one before, so only the edges have them.
  if (rows >= kTile && columns >= kTile) return copy(read);
  copy([&](Index y, Index x) { return y < rows && x < columns ? read(y, x) : Sum{0}; });
}

template <class Sum, class Read>
__device__ void load_tile(Sum (&tile)[kTile][kPitch], bool transposed, int rows, int columns,
                          const Read& read) {
  transposed ? load_tile<true>(tile, rows, columns, read)
             : load_tile<false>(tile, rows, columns, read);
}

/// 0 leaves the registers to ptxas, which takes too few for doubles and for block scales.
template <class Inputs>
constexpr int kLeastBlocksPerSm = Inputs::kElementBytes == 2 || Inputs::kElementBytes == 4 ? 0 : 2;

template <class Inputs, class Sum = typename Inputs::Sum>
__global__ void __launch_bounds__(kTile* kThreadRows, kLeastBlocksPerSm<Inputs>)
    tiled_kernel(Inputs inputs, TileScheduler scheduler, AnyEpilogue<Sum> epilogue) {
  __shared__ __align__(16) Sum a_tile[kTile][kPitch];
  __shared__ __align__(16) Sum b_tile[kTile][kPitch];
  const Problem& problem = inputs.problem;
  const Place tile = scheduler.at(blockIdx.x, inputs.expert_offsets).tile;
  if (tile.rows <= 0) return;

  Accumulators<Sum, Spacing<kRowsEach, 1, kThreadRows>, Spacing<1>> sums{};
  for (Index first = 0; first < problem.k; first += kTile) {
    const auto depths = static_cast<int>(problem.k - first);
    load_tile(a_tile, problem.layout.a_transposed, tile.rows, depths,
              [&](Index y, Index x) { return inputs.a(tile.matrix, tile.row + y, first + x); });
    load_tile(b_tile, problem.layout.b_transposed, depths, tile.columns, [&](Index y, Index x) {
      return inputs.b(tile.b_matrix, tile.column + x, first + y);
    });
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
                   Inputs::of(problem, operands), scheduler,
                   AnyEpilogue<typename Inputs::Sum>(Output::of(problem, operands)));
             });
           }}};
}

}  // namespace gemmflops::gpu
