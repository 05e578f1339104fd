#pragma once

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// What the epilogue is to do, and where it writes. What is null is left out.
struct Output {
  MatrixDesc desc;
  void* c;
  /// Split-K's partial sums: how many matrices further each split writes.
  unsigned matrices_per_split = 0;
  const void* c0 = nullptr;
  double product_factor = 1;
  double c0_factor = 0;
  Activation activation = Activation::kNone;
  const void* bias = nullptr;
  Scalar bias_scalar = Scalar::kF32;
  /// From one of B's matrices to the next.
  Index bias_stride = 0;
  /// Those that hold for all of k. Block scales belong to the main loop.
  const float* a_scales = nullptr;
  const float* b_scales = nullptr;
  ScaleDesc a_scale_desc = {};
  ScaleDesc b_scale_desc = {};

  static Output of(const Problem& problem, const Operands& operands) {
    const bool scaled = problem.scale == Scale::kTensor || problem.scale == Scale::kRow;
    return {.desc = problem.c(),
            .c = operands.c,
            .c0 = operands.c0,
            .product_factor = problem.alpha,
            .c0_factor = problem.beta,
            .activation = problem.epilogue.activation,
            .bias = problem.epilogue.bias ? operands.bias : nullptr,
            .bias_scalar = problem.bias().scalar,
            .bias_stride = problem.bias_index(1, 0),
            .a_scales = scaled ? operands.a_scales : nullptr,
            .b_scales = scaled ? operands.b_scales : nullptr,
            .a_scale_desc = problem.a_scales(),
            .b_scale_desc = problem.b_scales()};
  }

  /// What is left to do once alpha, the scales and the bias are applied.
  [[nodiscard]] Output after_vectors() const {
    Output rest = *this;
    rest.product_factor = 1;
    rest.bias = rest.a_scales = rest.b_scales = nullptr;
    return rest;
  }
};

/// Null for a problem that has none.
struct BlockScales {
  const float* a = nullptr;
  const float* b = nullptr;
  ScaleDesc a_desc = {};
  ScaleDesc b_desc = {};

  static BlockScales of(const Problem& problem, const Operands& operands) {
    if (problem.scale != Scale::kBlock) return {};
    return {operands.a_scales, operands.b_scales, problem.a_scales(), problem.b_scales()};
  }
};

/// Null without experts.
inline const std::int32_t* expert_offsets(const Problem& problem, const Operands& operands) {
  return problem.experts > 1 ? operands.expert_offsets : nullptr;
}

}  // namespace gemmflops::gpu
