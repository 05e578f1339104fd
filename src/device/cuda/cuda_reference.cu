#include <algorithm>

#include "device/cuda/cuda_reference.hpp"
#include "device/cuda/runtime.hpp"

namespace gemmflops {
namespace {

constexpr int kThreads = 256;
constexpr Index kMostBlocks = 1 << 14;

unsigned blocks_for(Index elements) {
  return static_cast<unsigned>(std::min(ceil_div<Index>(elements, kThreads), kMostBlocks));
}

__device__ Index first_element() { return Index{blockIdx.x} * kThreads + threadIdx.x; }
__device__ Index element_step() { return Index{gridDim.x} * kThreads; }

template <class T>
__global__ void fill_kernel(FillJob job, DeviceWord* changed) {
  bool differed = false;
  for (Index element = first_element(); element < job.elements; element += element_step()) {
    differed |= refill_element<T>(job, blockIdx.y, element);
  }
  if (__syncthreads_or(differed ? 1 : 0) != 0 && threadIdx.x == 0) *changed = 1;
}

template <class T>
__global__ void find_unsound_kernel(const T* elements, MatrixDesc c, DeviceWord* lowest) {
  const Index count = c.batch * c.side * c.stride;
  for (Index element = first_element(); element < count; element += element_step()) {
    if (!is_sound(elements, c, element)) {
      atomicMin(lowest, static_cast<DeviceWord>(element));
      return;
    }
  }
}

__global__ void fingerprint_kernel(const void* first, Index bytes, DeviceWord* total) {
  DeviceWord sum = 0;
  for (Index word = first_element(); 8 * word < bytes; word += element_step()) {
    sum += fingerprint_of_word(first, bytes, word);
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

constexpr int kDepth = 16;
constexpr int kSide = 16;  // The block's threads form a square, each with every 16th element.
constexpr int kEach = kCheckTile / kSide;

using Panel = double[kDepth][kCheckTile + 1];

/// Neighbouring threads take neighbouring addresses, whichever way the matrix is stored.
template <class Read>
__device__ void load_panel(Panel& panel, bool depth_is_contiguous, const Read& read) {
#pragma unroll
  for (int step = 0; step < kDepth * kCheckTile / kThreads; ++step) {
    const int i = step * kThreads + static_cast<int>(threadIdx.x);
    const int depth = depth_is_contiguous ? i % kDepth : i / kCheckTile;
    const int across = depth_is_contiguous ? i / kDepth : i % kCheckTile;
    panel[depth][across] = read(depth, across);
  }
}

/// Not inlined, as a thread has 16 elements and each would get the whole epilogue.
__device__ __noinline__ Tally tally_apart(const Comparison& comparison, Tile tile, Index row,
                                          Index column, double sum, double lost) {
  return tally_element(comparison, tile, row, column, sum, lost);
}

template <class A, class B>
__global__ void __launch_bounds__(kThreads, 1)
    compare_kernel(const __grid_constant__ Comparison comparison, const Tile* tiles,
                   Tally* tallies) {
  __shared__ Panel a_panel;
  __shared__ Panel b_panel;
  __shared__ Tally partial[kThreads];

  const Problem& problem = comparison.problem;
  const Tile tile = tiles[blockIdx.x];
  const int y = static_cast<int>(threadIdx.x) / kSide;
  const int x = static_cast<int>(threadIdx.x) % kSide;

  double sum[kEach][kEach] = {};
  double lost[kEach][kEach] = {};
  for (Index first = 0; first < problem.k; first += kDepth) {
    load_panel(a_panel, !problem.layout.a_transposed, [&](int depth, int row) {
      if (first + depth >= problem.k || row >= tile.rows) return 0.0;
      return comparison.a<A>(tile, tile.row + row, first + depth);
    });
    load_panel(b_panel, problem.layout.b_transposed, [&](int depth, int column) {
      if (first + depth >= problem.k || tile.column + column >= problem.n) return 0.0;
      return comparison.b<B>(tile, first + depth, tile.column + column);
    });
    __syncthreads();
#pragma unroll 2
    for (int depth = 0; depth < kDepth; ++depth) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i) {
        add_product<A>(a_panel[depth][y + i / kEach * kSide], b_panel[depth][x + i % kEach * kSide],
                       sum[i / kEach][i % kEach], lost[i / kEach][i % kEach]);
      }
    }
    __syncthreads();
  }

  Tally own{};
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    const Index row = tile.row + y + Index{i / kEach} * kSide;
    const Index column = tile.column + x + Index{i % kEach} * kSide;
    if (row < tile.row + tile.rows && column < problem.n) {
      own.merge(tally_apart(comparison, tile, row, column, sum[i / kEach][i % kEach],
                            lost[i / kEach][i % kEach]));
    }
  }
  partial[threadIdx.x] = own;
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x].merge(partial[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) tallies[blockIdx.x] = partial[0];
}

}  // namespace

void queue_refill(const FillJob& job, DeviceWord* changed, cudaStream_t stream) {
  const dim3 grid(blocks_for(job.elements), static_cast<unsigned>(job.copies));
  visit_scalar(job.scalar, [&](auto element) {
    fill_kernel<decltype(element)><<<grid, kThreads, 0, stream>>>(job, changed);
  });
  check_launch();
}

void queue_find_unsound(const void* first, const MatrixDesc& c, DeviceWord* lowest,
                        cudaStream_t stream) {
  visit_scalar(c.scalar, [&](auto element) {
    find_unsound_kernel<<<blocks_for(c.batch * c.side * c.stride), kThreads, 0, stream>>>(
        static_cast<const decltype(element)*>(first), c, lowest);
  });
  check_launch();
}

void queue_fingerprint(const void* first, Index bytes, DeviceWord* sum, cudaStream_t stream) {
  fingerprint_kernel<<<blocks_for(ceil_div<Index>(bytes, 256)), kThreads, 0, stream>>>(first, bytes,
                                                                                       sum);
  check_launch();
}

void queue_compare(const Comparison& comparison, const Tile* tiles, unsigned count, Tally* tallies,
                   cudaStream_t stream) {
  visit_dtype(comparison.problem.dtype, [&](auto a, auto b) {
    compare_kernel<decltype(a), decltype(b)>
        <<<count, kThreads, 0, stream>>>(comparison, tiles, tallies);
  });
  check_launch();
}

}  // namespace gemmflops
