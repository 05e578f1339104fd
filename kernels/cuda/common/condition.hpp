#pragma once

#include "core/dtype.hpp"

namespace gemmflops::gpu {

/// Lets an earlier kernel decide, on the device, whether a queued one does anything.
struct Condition {
  /// Holds a number below 32. Null: the kernel always runs.
  const unsigned* word = nullptr;
  /// A bit for each number on which it runs.
  unsigned runs_on = 0;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE bool holds() const {
    return word == nullptr || (runs_on >> *word & 1) != 0;
  }
};

}  // namespace gemmflops::gpu
