#include "measure/check/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "measure/magnitudes.hpp"

namespace gemmflops {
namespace {

/// Past this, a kernel that skips a hundredth of the work would pass.
constexpr double kLoosestLimit = 0.1;

/// With larger sums than this, GELU is too much like ReLU.
constexpr double kLargestRmsBeforeGelu = 6;

struct OutputRange {
  double roundoff;
  double smallest_normal;
  double largest;
};

OutputRange output_range(const Problem& problem) {
  switch (problem.c().scalar) {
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
  if (!is_fp8(problem.dtype)) return error;

  // fp8 units keep 14 bits. Promotion starts their sum afresh every 128 terms; allow for 256.
  constexpr double kFp8Roundoff = 0x1p-14;
  const bool promoted = problem.dtype != Dtype::kFp8Fast || problem.scale == Scale::kBlock;
  const double run = promoted ? std::min(k, 256.0) : k;
  return error + kFp8Roundoff * (3 * std::sqrt(run) + (one_sign ? run / 2 : 0));
}

/// What GELU may add to the error. The GPU's own tanh is right to 2^-11, which is enough for 16
/// bits.
double gelu_error(const Problem& problem) {
  if (problem.epilogue.activation != Activation::kGelu) return 0;
  const Index bytes = problem.c().element_bytes();
  return bytes == 2 ? 0x1p-11 : bytes == 4 ? 0x1p-19 : 0x1p-50;
}

/// What an activation leaves of the RMS of sums around zero: the positive half, and with GELU less.
double gain_of(Activation activation) {
  return activation == Activation::kNone ? 1 : activation == Activation::kRelu ? 0.707 : 0.65;
}

/// Eight standard deviations out, plus the largest single product for when k is small.
double largest_result(const Problem& problem, const Distribution& input, const Magnitudes& sizes) {
  const auto k = static_cast<double>(problem.k);
  const double sum = k * input.mean * input.mean + 8 * std::sqrt(k) * input.rms * input.rms +
                     input.largest * input.largest;
  const double alpha =
      problem.dtype == Dtype::kInt8 ? std::max(1.0, std::abs(problem.alpha)) : problem.alpha;
  return std::abs(alpha) * sizes.largest_scales * sizes.a * sizes.b * sum +
         (std::abs(problem.beta) * sizes.c0 + sizes.bias) * input.largest;
}

}  // namespace

Limits error_limits(const Problem& problem, Fill fill) {
  const Distribution input = distribution_of(fill, problem.dtype);
  const Magnitudes sizes(problem, fill);
  const double unbiased = std::hypot(sizes.product_rms, problem.beta * sizes.c0 * input.rms);
  const double before_activation = std::hypot(unbiased, sizes.bias * input.rms);
  if (before_activation == 0) return {{}, 0, 0};
  const double product_share = std::pow(sizes.product_rms / before_activation, 2);
  const double rounding = output_range(problem).roundoff;
  // A bias makes the result larger, and not the sum's error.
  const double arithmetic =
      summing_error(problem, fill) * (unbiased / before_activation) + gelu_error(problem);
  return {{before_activation * gain_of(problem.epilogue.activation),
           product_share / std::pow(sizes.scales_rms, 2), 1 - product_share},
          rounding + arithmetic,
          2 * rounding + 4 * arithmetic};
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
  const OutputRange range = output_range(problem);
  const Magnitudes sizes(problem, fill);
  if (const double largest = largest_result(problem, input, sizes); largest > range.largest) {
    return fmt::format("results could reach {:.3g} and overflow their type, which ends near {:.3g}",
                       largest, range.largest);
  }
  const Limits limits = error_limits(problem, fill);
  const double expected_rms = limits.expectation.unit;
  if (expected_rms * sizes.least_scales / sizes.scales_rms < range.smallest_normal ||
      with_rounded_factors(problem).alpha == 0) {
    return fmt::format("results near {:.3g} would underflow their type; use a larger alpha",
                       expected_rms);
  }
  if (limits.whole > kLoosestLimit) {
    return fmt::format(
        "a right {} kernel could be off by {:.2g} at this k with {} data, too much to tell it from "
        "a wrong one",
        name_of(problem.dtype), limits.whole, name_of(fill));
  }
  if (limits.whole * expected_rms > kLoosestLimit * sizes.product_rms) {
    return "beta·C0 drowns alpha·A·B in rounding, so a wrong product would go unseen";
  }
  if (revealing_fill(fill) != fill) return why_uncheckable(problem, revealing_fill(fill));
  if (problem.epilogue.activation == Activation::kGelu && expected_rms > kLargestRmsBeforeGelu) {
    return fmt::format(
        "at sums near {:.3g}, no check could tell GELU from ReLU; use a smaller alpha or beta",
        expected_rms);
  }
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
