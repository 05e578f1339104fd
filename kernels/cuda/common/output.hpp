#pragma once

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// What the epilogue is to do, and where it writes.
struct Output {
  MatrixDesc desc;
  void* c;
  const void* c0 = nullptr;
  double product_factor = 1;
  double c0_factor = 0;

  static Output of(const Problem& problem, const Operands& operands) {
    return {problem.c(), operands.c, operands.c0, problem.alpha, problem.beta};
  }
};

}  // namespace gemmflops::gpu
