#include "measure/check/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/random_fill.hpp"

namespace gemmflops {
namespace {

/// Past this, a kernel that skips a hundredth of the work would pass.
constexpr double kLoosestLimit = 0.1;

struct Distribution {
  double mean;
  double rms;
  double largest;
};

Distribution distribution_of(Fill fill, Dtype dtype) {
  const double range = dtype == Dtype::kInt8 ? kIntegerLargest : 1;
  if (fill == Fill::kZeros) return {0, 0, 0};
  if (fill != Fill::kNormal) {
    return {fill == Fill::kPositive ? range / 2 : 0, range / std::numbers::sqrt3, range};
  }
  return dtype == Dtype::kInt8 ? Distribution{0, kIntegerNormalScale, range}
                               : Distribution{0, 1, 6};
}

struct OutputRange {
  double roundoff;
  double smallest_normal;
  double largest;
};

OutputRange output_range(Dtype dtype) {
  switch (describe(dtype).output) {
    case Scalar::kF64:
      return {0x1p-53, 0x1p-1022, 0x1p1023};
    case Scalar::kF16:
      return {0x1p-11, 0x1p-14, 65504};
    case Scalar::kBf16:
      return {0x1p-8, 0x1p-126, 0x1p127};
    case Scalar::kI32:
      return {0, 0, 2.13e9};  // Short of the poison value.
    default:
      return {0x1p-24, 0x1p-126, 0x1p127};
  }
}

/// About ten times what a right kernel's sum of k products typically loses.
double summing_error(const Problem& problem, Fill fill) {
  if (problem.dtype == Dtype::kInt8) return 0;
  const auto k = static_cast<double>(problem.k);
  const bool one_sign = fill == Fill::kPositive;
  const double roundoff = problem.dtype == Dtype::kFp64 ? 0x1p-53 : 0x1p-24;

  // Rounding errors wander like √k, until a growing sum starts to swallow its smallest terms.
  double error = 4 * roundoff * (std::sqrt(k) + 1) + (one_sign ? std::pow(roundoff * k, 2) : 0);
  if (problem.dtype == Dtype::kFp64 || problem.dtype == Dtype::kFp32) return error;

  // Tensor cores truncate, so their errors add up like k.
  error += (one_sign ? 1.0 : 0.4) * roundoff * (k + 16);
  if (describe(problem.dtype).input != Scalar::kE4m3) return error;

  // fp8 units keep 14 bits. Promotion starts their sum afresh every 128 terms; allow for 256.
  constexpr double kFp8Roundoff = 0x1p-14;
  const double run = problem.dtype == Dtype::kFp8Fast ? k : std::min(k, 256.0);
  return error + kFp8Roundoff * (3 * std::sqrt(run) + (one_sign ? run / 2 : 0));
}

double product_rms(const Problem& problem, const Distribution& input) {
  const auto k = static_cast<double>(problem.k);
  return std::abs(problem.alpha) *
         std::sqrt(k * std::pow(input.rms, 4) + k * (k - 1) * std::pow(input.mean, 4));
}

/// Eight standard deviations out, plus the largest single product for when k is small.
double largest_result(const Problem& problem, const Distribution& input) {
  const auto k = static_cast<double>(problem.k);
  const double sum = k * input.mean * input.mean + 8 * std::sqrt(k) * input.rms * input.rms +
                     input.largest * input.largest;
  const double scale =
      problem.dtype == Dtype::kInt8 ? std::max(1.0, std::abs(problem.alpha)) : problem.alpha;
  return std::abs(scale) * sum + std::abs(problem.beta) * input.largest;
}

}  // namespace

Limits error_limits(const Problem& problem, Fill fill) {
  const Distribution input = distribution_of(fill, problem.dtype);
  const double expected = std::hypot(product_rms(problem, input), problem.beta * input.rms);
  if (expected == 0) return {1, 0, 0};
  const double rounding = output_range(problem.dtype).roundoff;
  const double summing = summing_error(problem, fill);
  return {expected, rounding + summing, 2 * rounding + 4 * summing};
}

std::optional<std::string> why_uncheckable(const Problem& problem, Fill fill) {
  if (fill == Fill::kZeros) return why_uncheckable(problem, revealing_fill(fill));
  if (problem.alpha == 0)
    return "alpha is 0, so the result would not show whether A·B was computed";
  if (problem.dtype == Dtype::kInt8 &&
      (problem.alpha != std::trunc(problem.alpha) || problem.beta != std::trunc(problem.beta))) {
    return "int8 needs whole numbers for alpha and beta";
  }
  const Distribution input = distribution_of(fill, problem.dtype);
  const OutputRange range = output_range(problem.dtype);
  if (const double largest = largest_result(problem, input); largest > range.largest) {
    return fmt::format("results could reach {:.3g} and overflow their type, which ends near {:.3g}",
                       largest, range.largest);
  }
  const Limits limits = error_limits(problem, fill);
  if (limits.expected_rms < range.smallest_normal || with_rounded_factors(problem).alpha == 0) {
    return fmt::format("results near {:.3g} would underflow their type; use a larger alpha",
                       limits.expected_rms);
  }
  if (limits.whole > kLoosestLimit) {
    return fmt::format(
        "a right {} kernel could be off by {:.2g} at this k with {} data, too much to tell it from "
        "a wrong one",
        name_of(problem.dtype), limits.whole, name_of(fill));
  }
  if (limits.whole * limits.expected_rms > kLoosestLimit * product_rms(problem, input)) {
    return "beta·C0 drowns alpha·A·B in rounding, so a wrong product would go unseen";
  }
  if (revealing_fill(fill) != fill) return why_uncheckable(problem, revealing_fill(fill));
  return std::nullopt;
}

Problem with_rounded_factors(Problem problem) {
  if (problem.dtype != Dtype::kFp64 && problem.dtype != Dtype::kInt8) {
    problem.alpha = static_cast<float>(problem.alpha);
    problem.beta = static_cast<float>(problem.beta);
  }
  return problem;
}

}  // namespace gemmflops
