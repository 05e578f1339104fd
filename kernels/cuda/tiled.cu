// A block computes a 32×32 tile of C. It walks along k, each time copying one tile of A and one of
// B into shared memory, so that a value read from global memory serves 32 multiply-adds. Shared
// memory's speed is then the limit, which `register` lifts.
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kTile = 32;
constexpr int kThreadRows = 8;  // A block is 32×8 threads, and each has every eighth row.
constexpr int kRowsEach = kTile / kThreadRows;
// The padding spreads a column over the memory banks, and keeps rows aligned for 16-byte reads.
constexpr int kPitch = kTile + 4;

/// Copies a tile of a rows×columns matrix, with zeros beyond its edges. threadIdx.x always runs
/// along the stored rows, so the reads are coalesced in either layout.
template <class Sum, class Input>
__device__ void load_tile(Sum (&tile)[kTile][kPitch], const Input* matrix, bool transposed,
                          Index rows, Index columns, Index top, Index left) {
  for (int i = 0; i < kRowsEach; ++i) {
    const unsigned across = threadIdx.y + i * kThreadRows;
    const unsigned y = transposed ? threadIdx.x : across;
    const unsigned x = transposed ? across : threadIdx.x;
    const Index row = top + y;
    const Index column = left + x;
    const Index index = transposed ? column * rows + row : row * columns + column;
    tile[y][x] = row < rows && column < columns ? static_cast<Sum>(matrix[index]) : Sum{0};
  }
}

template <class Input, class Sum, class Element>
__global__ void __launch_bounds__(kTile* kThreadRows)
    tiled_kernel(Problem problem, const Input* a, const Input* b, Epilogue<Sum, Element> epilogue) {
  __shared__ __align__(16) Sum a_tile[kTile][kPitch];
  __shared__ __align__(16) Sum b_tile[kTile][kPitch];

  const auto tiles_down = ceil_div<Index>(problem.m, kTile);
  const auto tiles_across = ceil_div<Index>(problem.n, kTile);
  const Index left = blockIdx.x % tiles_across * kTile;
  const Index top = blockIdx.x / tiles_across % tiles_down * kTile;
  const Index matrix = blockIdx.x / tiles_across / tiles_down;
  a += problem.a_index(matrix, 0, 0);
  b += problem.b_index(matrix, 0, 0);

  Accumulators<Sum, Spacing<kRowsEach, 1, kThreadRows>, Spacing<1>> sums{};
  for (Index first = 0; first < problem.k; first += kTile) {
    load_tile(a_tile, a, problem.layout.a_transposed, problem.m, problem.k, top, first);
    load_tile(b_tile, b, problem.layout.b_transposed, problem.k, problem.n, first, left);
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
  epilogue.write(sums, {epilogue.desc, matrix, top + threadIdx.y, left + threadIdx.x});
}

}  // namespace

std::vector<Launcher> prepare_tiled(const Problem& problem, Device& /*device*/) {
  const unsigned grid = flat_grid(problem.batch * ceil_div<Index>(problem.m, kTile) *
                                  ceil_div<Index>(problem.n, kTile));
  const dim3 block(kTile, kThreadRows);
  return {{"32x32x32", [=](const Operands& operands, void* stream) {
             with_types(problem.dtype, [&](auto types) {
               using Input = typename decltype(types)::Input;
               tiled_kernel<<<grid, block, 0, static_cast<cudaStream_t>(stream)>>>(
                   problem, static_cast<const Input*>(operands.a),
                   static_cast<const Input*>(operands.b),
                   EpilogueOf<decltype(types)>(Output::of(problem, operands)));
             });
           }}};
}

}  // namespace gemmflops::gpu
