// How far a right result may lie from the reference. docs/method.md derives the figures.
#pragma once

#include <optional>
#include <string>

#include "core/case.hpp"
#include "device/reference.hpp"

namespace gemmflops {

struct Limits {
  /// The RMS that an element of C is expected to have. Errors are relative to at least this, so
  /// that a result near zero raises no false alarm.
  Expectation expectation;
  /// For ‖C − reference‖, relative.
  double whole;
  /// For any one element, relative.
  double element;
};

Limits error_limits(const Problem& problem, Fill fill);

/// The fill itself, unless it can hide a fault. Any kernel that writes zeros is right on zeros, and
/// on positive data all the elements of C are so alike that one constant can pass for them.
constexpr Fill revealing_fill(Fill fill) {
  return fill == Fill::kZeros || fill == Fill::kPositive ? Fill::kNormal : fill;
}

/// Why no check could tell a right result from a wrong one, if that is so.
std::optional<std::string> why_uncheckable(const Problem& problem, Fill fill);

/// The problem with alpha and beta in the precision that kernels get them in.
Problem with_rounded_factors(Problem problem);

}  // namespace gemmflops
