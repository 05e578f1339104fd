#pragma once

#include "kernels/cpu/tuned/blocking.hpp"

namespace gemmflops::cpu {

/// One thread's, with the sizes of ScratchBytes and aligned to cache lines.
struct Scratch {
  std::byte* packed_b;
  std::byte* packed_a;
  std::byte* sums;
};

struct Workplace {
  const Problem& problem;
  const Operands& operands;
  const Unit& unit;
  Index level2_bytes;
  Scratch scratch;
};

/// Writes the part of C where these rows of A meet these columns of B. Both have all of k.
void multiply_panels(const Workplace& workplace, const Group& group, const Panel& a,
                     const Panel& b);

}  // namespace gemmflops::cpu
