// A problem as the plain products that a library is called for: one, or one for each expert.
#pragma once

#include <vector>

#include "core/problem.hpp"

namespace gemmflops::gpu::cublas {

struct Call {
  Index rows = 0;
  // In bytes from the start of each operand. C0 is like C.
  Index a = 0;
  Index b = 0;
  Index c = 0;
  Index bias = 0;
  Index a_scales = 0;
  Index b_scales = 0;

  [[nodiscard]] Operands operands_within(const Operands& whole) const;
};

/// In the order in which they must be made. An expert without rows has none.
std::vector<Call> calls_of(const Problem& problem);

}  // namespace gemmflops::gpu::cublas
