#pragma once

#include "kernels/cuda/common/types.cuh"

namespace gemmflops::gpu {

/// A and B element by element, as the values that they stand for: converted to the sums' type, and
/// times their block scales.
template <class A, class B, class SumType>
struct Inputs {
  using Input = A;
  using Sum = SumType;

  Inputs(const Problem& of_problem, const Operands& of_launch)
      : problem(of_problem),
        operands(of_launch),
        a_scales(problem.a_scales()),
        b_scales(problem.b_scales()) {}

  [[nodiscard]] __device__ Sum a(Index matrix, Index row, Index depth) const {
    const A value = static_cast<const A*>(operands.a)[problem.a_index(matrix, row, depth)];
    return scaled(value, operands.a_scales, a_scales, matrix, row, depth);
  }
  [[nodiscard]] __device__ Sum b(Index matrix, Index depth, Index column) const {
    const B value = static_cast<const B*>(operands.b)[problem.b_index(matrix, depth, column)];
    return scaled(value, operands.b_scales, b_scales, matrix, column, depth);
  }

  Problem problem;
  Operands operands;
  ScaleDesc a_scales;
  ScaleDesc b_scales;

 private:
  template <class T>
  __device__ Sum scaled(T value, const float* scales, const ScaleDesc& desc, Index matrix,
                        Index row, Index depth) const {
    if constexpr (std::is_same_v<B, __nv_fp8_e4m3>) {
      if (problem.scale == Scale::kBlock)
        return static_cast<Sum>(value) * scales[desc.index(matrix, row, depth)];
    }
    return static_cast<Sum>(value);
  }
};

template <class Types>
using InputsOf = Inputs<typename Types::Input, typename Types::InputB, typename Types::Sum>;

}  // namespace gemmflops::gpu
