// Holds what a launch wrote against the reference.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "measure/workload.hpp"

namespace gemmflops {

inline constexpr const char* kInputsChanged = "the inputs changed while it ran";

struct Verdict {
  /// What is wrong, and where; empty for a right result.
  std::optional<std::string> fault{};
  std::optional<double> rel_error{};
  std::optional<double> rel_error_limit{};
  std::optional<double> checked_pct{};
};

struct CheckEffort {
  /// After about this long, no more tiles of one C are compared.
  double seconds;
  /// How many launches between the first and the last get a spot check.
  int others;
  /// Called between the parts of a long check.
  std::function<void()> still_alive;
};

/// Checks the inputs, and what a batch left in C and around it.
Verdict verify_batch(Workload& workload, int launches, const CheckEffort& effort);

/// A spot check: all of C for NaN, and the tile that holds `spot` against the reference.
Verdict verify_spot(const Workload& workload, const Operands& operands, const Element& spot);

/// "C[5, 41]"
std::string position_of(const Problem& problem, const Element& element);

}  // namespace gemmflops
