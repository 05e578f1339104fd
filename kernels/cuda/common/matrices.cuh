// A dtype's CUDA types, and a launch's matrices as those types.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>

#include "core/problem.hpp"
#include "util/errors.hpp"

namespace gemmflops::gpu {

/// Values that move in one load or store.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T lanes[kCount];
};

template <class InputType, class SumType, class OutputType>
struct Matrices {
  using Input = InputType;
  using Sum = SumType;
  using Output = OutputType;

  const Input* a;
  const Input* b;
  const Output* c0;
  Output* c;
  Sum alpha;
  Sum beta;

  static Matrices of(const Problem& problem, const Operands& operands) {
    return {static_cast<const Input*>(operands.a),   static_cast<const Input*>(operands.b),
            static_cast<const Output*>(operands.c0), static_cast<Output*>(operands.c),
            static_cast<Sum>(problem.alpha),         static_cast<Sum>(problem.beta)};
  }

  /// C = alpha·sum + beta·C0, for one element.
  __device__ void write(Index index, Sum sum) const {
    Sum result = alpha * sum;
    if (c0 != nullptr) result += beta * static_cast<Sum>(c0[index]);
    c[index] = static_cast<Output>(result);
  }
};

/// Where a share of a split k leaves its sums, unscaled and unrounded.
template <class Sum>
__device__ Matrices<Sum, Sum, Sum> raw_sums_at(Sum* first) {
  return {nullptr, nullptr, nullptr, first, 1, 0};
}

using Fp64Matrices = Matrices<double, double, double>;
using Fp32Matrices = Matrices<float, float, float>;
using Fp16Matrices = Matrices<__half, float, __half>;
using Bf16Matrices = Matrices<__nv_bfloat16, float, __nv_bfloat16>;
using Fp8Matrices = Matrices<__nv_fp8_e4m3, float, __nv_bfloat16>;
using Int8Matrices = Matrices<std::int8_t, std::int32_t, std::int32_t>;

/// Calls `visit` with the operands as the Matrices of the problem's dtype.
template <class Visit>
void visit_matrices(const Problem& problem, const Operands& operands, const Visit& visit) {
  switch (problem.dtype) {
    case Dtype::kFp64:
      return visit(Fp64Matrices::of(problem, operands));
    case Dtype::kFp32:
    case Dtype::kTf32:
      return visit(Fp32Matrices::of(problem, operands));
    case Dtype::kFp16:
      return visit(Fp16Matrices::of(problem, operands));
    case Dtype::kBf16:
      return visit(Bf16Matrices::of(problem, operands));
    case Dtype::kFp8:
    case Dtype::kFp8Fast:
      return visit(Fp8Matrices::of(problem, operands));
    case Dtype::kInt8:
      return visit(Int8Matrices::of(problem, operands));
  }
}

/// Grids stop at 65535 in y and z, so kernels number their blocks along x alone.
inline unsigned flat_grid(Index blocks) {
  if (blocks > kMaxExtent) throw Unsupported("the case needs more blocks than a grid holds");
  return static_cast<unsigned>(blocks);
}

}  // namespace gemmflops::gpu
