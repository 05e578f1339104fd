// How a problem's rows are divided among its experts, and what that leaves to be moved.
#pragma once

#include <cstdint>
#include <vector>

#include "core/problem.hpp"

namespace gemmflops {

/// The first row of each expert, and then m. The same on every machine.
std::vector<std::int32_t> expert_offsets(const Problem& problem);

/// The bytes that one launch must read and write: no gaps, and nothing of an expert without rows.
struct Traffic {
  explicit Traffic(const Problem& problem);

  double a;
  double b;
  double c0 = 0;
  double bias;
  double a_scales;
  double b_scales;
  double c;

  [[nodiscard]] double inputs() const { return a + b + c0 + bias + a_scales + b_scales; }
  [[nodiscard]] double total() const { return inputs() + c; }
};

}  // namespace gemmflops
