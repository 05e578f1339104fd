#include <bit>

#include "device/scalars.hpp"
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"

namespace gemmflops::gpu {
namespace {

constexpr int kThreads = 256;
/// Loads that a thread has in flight.
constexpr int kAtOnce = 6;

/// This kernel is all latency. A block's threads form groups of 2^`group_bits` that each add some
/// of the splits, and a thread reads `kWidth` neighbouring sums at a time. Without the second
/// bound, ptxas saves registers by waiting for each load before it starts the next.
template <int kWidth, class Sum>
__global__ void __launch_bounds__(kThreads, 4)
    reduce_kernel(const Sum* partial_sums, unsigned elements, unsigned splits, unsigned group_bits,
                  Divisor m, Divisor n, const __grid_constant__ AnyEpilogue<Sum> epilogue) {
  using Run = Pack<Sum, kWidth>;
  __shared__ Run totals[kThreads];
  const unsigned group_threads = 1U << group_bits;
  const unsigned own = ((blockIdx.x << group_bits) + (threadIdx.x & (group_threads - 1))) * kWidth;
  const unsigned matrix = own / n / m;
  const Place place{matrix, matrix, 0, own / n % m, own % n, 1, kWidth};

  Accumulators<Sum, Spacing<1>, Spacing<kWidth, kWidth>> sums{};
  const auto add_up = [&](const Run* runs, unsigned at, unsigned stride, unsigned end) {
#pragma unroll 1
    do {
      Run parts[kAtOnce] = {};
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i, at += stride) {
        if (at < end) parts[i] = runs[at];
      }
#pragma unroll
      for (const Run& part : parts)
        sums.for_each(place, [&](Sum& sum, int, int j) { sum += part.lanes[j]; });
    } while (at < end);
  };
  // Asked by its place in C, so that ptxas can't put that arithmetic off until after the wait.
  const MatrixDesc& c = epilogue.desc;
  const bool exists = epilogue.index_of(place) < c.batch * c.side * c.stride;
  if (exists) ptx::wait_for_previous_kernel();
  const unsigned runs = elements / kWidth;
  add_up(reinterpret_cast<const Run*>(partial_sums),
         (threadIdx.x >> group_bits) * runs + own / kWidth, (kThreads >> group_bits) * runs,
         exists ? splits * runs : 0);
  if (group_threads < kThreads) {
    totals[threadIdx.x] = copy_bits<Run>(sums);
    __syncthreads();
    if (threadIdx.x >= group_threads) return;
    add_up(totals, threadIdx.x + group_threads, group_threads, kThreads);
  }
  if (exists) epilogue.write(sums, place);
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
  // Only a C of a few waves' tiles is split, so all its partial sums fit 31 bits.
  const auto elements = static_cast<unsigned>(c.batch * c.side * c.depth);
  // More groups than it takes to fill the card would only shorten the lines that each reads.
  const auto splits = static_cast<unsigned>(splits_);
  unsigned groups = 1;
  while (groups < 16 && groups * kAtOnce < splits && elements * groups < (1 << 20)) groups *= 2;
  with_types(dtype_, [&](auto types) {
    using Sum = typename decltype(types)::Sum;
    constexpr int kWide = 16 / sizeof(Sum);
    const bool wide = c.depth % kWide == 0;
    const unsigned blocks = ceil_div(elements, kThreads / groups * (wide ? kWide : 1));
    launch(wide ? reduce_kernel<kWide, Sum> : reduce_kernel<1, Sum>, {blocks, kThreads, 0, pdl_},
           stream, reinterpret_cast<const Sum*>(scratch_.get()), elements, splits,
           static_cast<unsigned>(std::countr_zero(kThreads / groups)), Divisor(c.side),
           Divisor(c.depth), AnyEpilogue<Sum>(output));
  });
}

}  // namespace gemmflops::gpu
