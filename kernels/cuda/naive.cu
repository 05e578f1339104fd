// One thread computes one element of C. Neighbouring threads take neighbouring columns, so in
// layout nn a warp reads one value of A and 32 adjacent values of B at each step: coalesced. Every
// multiply-add still needs two loads, and the cache's speed is the limit.
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/inputs.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kThreads = 256;

template <class Inputs, class Sum = typename Inputs::Sum>
__global__ void __launch_bounds__(kThreads, 4)
    naive_kernel(Inputs inputs, AnyEpilogue<Sum> epilogue) {
  const Problem& problem = inputs.problem;
  const Index index = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= problem.c_elements()) return;
  const auto column = static_cast<unsigned>(index % problem.n);
  const auto row = static_cast<unsigned>(index / problem.n % problem.m);
  const auto matrix = static_cast<unsigned>(index / problem.n / problem.m);
  const unsigned b_matrix =
      problem.experts > 1 ? expert_of_row(inputs.expert_offsets, problem.experts, row) : matrix;

  Sum sum = 0;
  // With the launch bounds, this lets 16 loads start before the first is needed. Left to itself,
  // ptxas may wait for each pair, which doubles the time.
#pragma unroll 8
  for (Index depth = 0; depth < problem.k; ++depth) {
    sum += inputs.a(matrix, row, depth) * inputs.b(b_matrix, column, depth);
  }
  Accumulators<Sum, Spacing<1>, Spacing<1>> result{{{sum}}};
  epilogue.write(result, {matrix, b_matrix, 0, row, column, 1, 1});
}

}  // namespace

std::vector<Launcher> prepare_naive(const Problem& problem, Device& /*device*/) {
  const unsigned grid = flat_grid(ceil_div<Index>(problem.c_elements(), kThreads));
  return {{"256 threads a block", [=](const Operands& operands, void* stream) {
             with_types(problem.dtype, [&](auto types) {
               using Inputs = InputsOf<decltype(types)>;
               naive_kernel<<<grid, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(
                   Inputs::of(problem, operands),
                   AnyEpilogue<typename Inputs::Sum>(Output::of(problem, operands)));
             });
           }}};
}

}  // namespace gemmflops::gpu
