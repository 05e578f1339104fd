#include <utility>

#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"

namespace gemmflops::gpu {
namespace {

constexpr int kThreads = 256;
/// Loads that a thread has in flight.
constexpr int kAtOnce = 5;

/// This kernel is all latency, so it is kept short, and a block's threads form groups that each
/// add some of the splits. A thread reads `kWidth` neighbouring sums at a time.
template <int kWidth, class Sum>
__global__ void __launch_bounds__(kThreads)
    reduce_kernel(const __grid_constant__ AnyEpilogue<Sum> epilogue, const Sum* partial_sums,
                  unsigned elements, Divisor m, Divisor n, int splits, unsigned group_threads) {
  using Sums = Pack<Sum, kWidth>;
  __shared__ Sums totals[kThreads];
  const unsigned own = (blockIdx.x * group_threads + (threadIdx.x & (group_threads - 1))) * kWidth;
  const int bits = __ffs(static_cast<int>(group_threads)) - 1;
  const unsigned matrix = own / n / m;
  const Place place{matrix, matrix, 0, own / n % m, own % n, 1, kWidth};
  ptx::wait_for_previous_kernel();

  Sums total{};
  for (int split = static_cast<int>(threadIdx.x >> bits); split < splits && own < elements;
       split += kAtOnce * kThreads >> bits) {
    Sums parts[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int part = split + (i * kThreads >> bits);
      if (part < splits)
        parts[i] = *reinterpret_cast<const Sums*>(partial_sums + Index{part} * elements + own);
    }
#pragma unroll
    for (int i = 0; i < kAtOnce * kWidth; ++i)
      total.lanes[i % kWidth] += parts[i / kWidth].lanes[i % kWidth];
  }
  totals[threadIdx.x] = total;
  __syncthreads();
  if (threadIdx.x >= group_threads || own >= elements) return;

  Accumulators<Sum, Spacing<1>, Spacing<kWidth, kWidth>> sums{};
#pragma unroll 2
  for (unsigned at = threadIdx.x; at < kThreads; at += group_threads)
    sums.for_each(place, [&](Sum& sum, int, int j) { sum += totals[at].lanes[j]; });
  epilogue.write(sums, place);
}

}  // namespace

SplitK::SplitK(const Problem& problem, const Tiling& tiling, Device& device)
    : dtype_(problem.dtype), splits_(tiling.splits), pdl_(has_pdl(device.info())) {
  if (splits_ > 1 && !tiling.sums_in_cluster)
    scratch_ = device.allocate(splits_ * problem.c_elements() * problem.sum_size());
}

Output SplitK::first_output(const Output& output) const {
  if (!scratch_) return output;
  const MatrixDesc& c = output.desc;
  return {{describe(dtype_).sum, c.side, c.depth, c.batch * splits_, true, c.depth},
          scratch_.get(),
          static_cast<unsigned>(c.batch)};
}

void SplitK::reduce(const Output& output, void* stream) const {
  if (!scratch_) return;
  const MatrixDesc& c = output.desc;
  // Only a C of a few waves' tiles is split, so its elements fit 31 bits.
  const auto elements = static_cast<unsigned>(c.batch * c.side * c.depth);
  // More groups than it takes to fill the card would only shorten the lines that each reads.
  unsigned groups = 1;
  while (groups < 16 && std::cmp_less(groups * kAtOnce, splits_) && elements * groups < (1 << 20))
    groups *= 2;
  with_types(dtype_, [&](auto types) {
    using Sum = typename decltype(types)::Sum;
    constexpr int kWide = 16 / sizeof(Sum);
    const bool wide = c.depth % kWide == 0;
    const unsigned blocks = ceil_div(elements, kThreads / groups * (wide ? kWide : 1));
    launch(wide ? reduce_kernel<kWide, Sum> : reduce_kernel<1, Sum>, {blocks, kThreads, 0, pdl_},
           stream, AnyEpilogue<Sum>(output), reinterpret_cast<const Sum*>(scratch_.get()), elements,
           Divisor(c.side), Divisor(c.depth), splits_, kThreads / groups);
  });
}

}  // namespace gemmflops::gpu
