// One thread computes one element of C. Neighbouring threads take neighbouring columns, so in
// layout nn a warp reads one value of A and 32 adjacent values of B at each step: coalesced. Every
// multiply-add still needs two loads, and the cache's speed is the limit.
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kThreads = 256;

template <class Input, class Sum, class Element>
__global__ void naive_kernel(Problem problem, const Input* a, const Input* b,
                             Epilogue<Sum, Element> epilogue) {
  const Index index = Index{blockIdx.x} * kThreads + threadIdx.x;
  const Index column = index % problem.n;
  const Index row = index / problem.n % problem.m;
  const Index matrix = index / problem.n / problem.m;
  if (matrix >= problem.batch) return;

  Sum sum = 0;
  for (Index depth = 0; depth < problem.k; ++depth) {
    sum += static_cast<Sum>(a[problem.a_index(matrix, row, depth)]) *
           static_cast<Sum>(b[problem.b_index(matrix, depth, column)]);
  }
  epilogue.write(sum, matrix, row, column);
}

}  // namespace

std::vector<Launcher> prepare_naive(const Problem& problem, Device& /*device*/) {
  const unsigned grid = flat_grid(ceil_div<Index>(problem.batch * problem.m * problem.n, kThreads));
  return {{"256 threads a block", [=](const Operands& operands, void* stream) {
             with_types(problem.dtype, [&](auto types) {
               using Input = typename decltype(types)::Input;
               naive_kernel<<<grid, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(
                   problem, static_cast<const Input*>(operands.a),
                   static_cast<const Input*>(operands.b),
                   EpilogueOf<decltype(types)>(Output::of(problem, operands)));
             });
           }}};
}

}  // namespace gemmflops::gpu
