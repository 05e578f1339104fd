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
template <int kWidth, class Sum, class Element>
__global__ void __launch_bounds__(kThreads)
    reduce_kernel(Epilogue<Sum, Element> epilogue, const Sum* partial_sums, Index elements,
                  int splits, unsigned group_threads) {
  using Sums = Pack<Sum, kWidth>;
  __shared__ Sums totals[kThreads];
  const unsigned block_elements = group_threads * kWidth;
  const Index first = Index{blockIdx.x} * block_elements;
  const Index own = first + (threadIdx.x & (group_threads - 1)) * kWidth;
  const int bits = __ffs(static_cast<int>(group_threads)) - 1;
  ptx::wait_for_previous_kernel();

  Sums total{};
  for (int split = static_cast<int>(threadIdx.x >> bits); split < splits && own < elements;
       split += kAtOnce * kThreads >> bits) {
    Sums parts[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int part = split + (i * kThreads >> bits);
      if (part < splits)
        parts[i] = *reinterpret_cast<const Sums*>(partial_sums + part * elements + own);
    }
#pragma unroll
    for (int i = 0; i < kAtOnce * kWidth; ++i)
      total.lanes[i % kWidth] += parts[i / kWidth].lanes[i % kWidth];
  }
  totals[threadIdx.x] = total;
  __syncthreads();

#pragma unroll 1
  for (unsigned i = threadIdx.x; i < block_elements && first + i < elements; i += kThreads) {
    Sum sum = 0;
#pragma unroll 1
    for (unsigned at = i; at < kThreads * kWidth; at += block_elements)
      sum += reinterpret_cast<const Sum*>(totals)[at];
    // C is dense, so it can be taken for one long row.
    epilogue.write(sum, 0, 0, first + i);
  }
}

}  // namespace

SplitK::SplitK(const Problem& problem, int splits, Device& device)
    : problem_(problem), splits_(splits), pdl_(has_pdl(device.info())) {
  if (splits > 1) scratch_ = device.allocate(splits * problem.c_elements() * problem.sum_size());
}

Output SplitK::output(const Operands& operands) const {
  if (!scratch_) return Output::of(problem_, operands);
  const Scalar sum = describe(problem_.dtype).sum;
  return {{sum, problem_.m, problem_.n, problem_.batch * splits_, true, problem_.n},
          scratch_.get()};
}

void SplitK::reduce(const Operands& operands, void* stream) const {
  if (!scratch_) return;
  const Index elements = problem_.c_elements();
  // More groups than it takes to fill the card would only shorten the lines that each reads.
  unsigned groups = 1;
  while (groups < 16 && std::cmp_less(groups * kAtOnce, splits_) && elements * groups < (1 << 20))
    groups *= 2;
  Output row = Output::of(problem_, operands);
  row.desc = {row.desc.scalar, 1, elements, 1, true, elements};
  with_types(problem_.dtype, [&](auto types) {
    using Sum = typename decltype(types)::Sum;
    using Element = typename decltype(types)::Output;
    constexpr int kWide = 16 / sizeof(Sum);
    const bool wide = elements % kWide == 0;
    const unsigned blocks =
        flat_grid(ceil_div<Index>(elements, kThreads / groups * (wide ? kWide : 1)));
    launch(wide ? reduce_kernel<kWide, Sum, Element> : reduce_kernel<1, Sum, Element>,
           {blocks, kThreads, 0, pdl_}, stream, Epilogue<Sum, Element>(row),
           reinterpret_cast<const Sum*>(scratch_.get()), elements, splits_, kThreads / groups);
  });
}

}  // namespace gemmflops::gpu
