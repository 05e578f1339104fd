#pragma once

#include "kernels/cuda/common/output.hpp"
#include "kernels/cuda/common/types.cuh"

namespace gemmflops::gpu {

/// A or B element by element, as the values that it stands for: converted to the sums' type, and
/// times their block scales. A row is one of m, or of n.
template <class Element, class Sum>
class Input {
 public:
  Input(const void* first, const MatrixDesc& matrices, const float* scales, const ScaleDesc& desc)
      : first_(static_cast<const Element*>(first)),
        matrix_stride_(matrices.lines() * matrices.stride),
        row_stride_(matrices.k_major ? matrices.stride : 1),
        depth_stride_(matrices.k_major ? 1 : matrices.stride),
        scales_(scales),
        scale_desc_(desc) {}

  __device__ Sum operator()(Index matrix, Index row, Index depth) const {
    const Index index = matrix * matrix_stride_ + row * row_stride_ + depth * depth_stride_;
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number.
    const auto value = static_cast<Sum>(first_[index]);
    if constexpr (sizeof(Element) == 1 && std::is_same_v<Sum, float>) {
      if (scales_ != nullptr) return value * scales_[scale_desc_.index(matrix, row, depth)];
    }
    return value;
  }

 private:
  const Element* first_;
  Index matrix_stride_;
  Index row_stride_;
  Index depth_stride_;
  const float* scales_;
  ScaleDesc scale_desc_;
};

template <class A, class B, class SumType>
struct Inputs {
  using Sum = SumType;
  static constexpr int kElementBytes = sizeof(A);

  static Inputs of(const Problem& problem, const Operands& operands) {
    const BlockScales scales = BlockScales::of(problem, operands);
    return {problem,
            {operands.a, problem.a(), scales.a, scales.a_desc},
            {operands.b, problem.b(), scales.b, scales.b_desc},
            gpu::expert_offsets(problem, operands)};
  }

  Problem problem;
  Input<A, Sum> a;
  Input<B, Sum> b;
  const std::int32_t* expert_offsets;
};

template <class Types>
using InputsOf = Inputs<typename Types::Input, typename Types::InputB, typename Types::Sum>;

}  // namespace gemmflops::gpu
