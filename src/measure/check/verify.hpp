#pragma once

#include <functional>
#include <optional>
#include <string>

#include "measure/workload.hpp"

namespace gemmflops {

inline constexpr const char* kInputsChanged = "the inputs changed while it ran";

struct Verdict {
  /// What is wrong, and where; empty for a right result.
  std::optional<std::string> fault;
  std::optional<double> rel_error;
  double rel_error_limit = 0;
  std::optional<double> checked_pct;
};

struct CheckEffort {
  /// After about this long, no more tiles of one C are compared.
  double seconds;
  /// Called between the parts of a long check.
  std::function<void()> still_alive;
};

/// Checks what the first and the last launch of a batch wrote. The outputs were poisoned before it
/// ran, and the inputs filled with `fill`.
Verdict verify_batch(Workload& workload, int launches, Fill fill, const CheckEffort& effort);

}  // namespace gemmflops
