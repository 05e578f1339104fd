#include "measure/magnitudes.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/random_fill.hpp"

namespace gemmflops {
namespace {

/// The power of two nearest to 1/size that leaves values near 1 within the type's normal range.
double shrinking(double size, Scalar scalar) {
  const double most = size_of(scalar) == 1 ? 6 : scalar == Scalar::kF16 ? 12 : 60;
  return std::exp2(std::clamp(-std::round(std::log2(size)), -most, most));
}

}  // namespace

Distribution distribution_of(Fill fill, Dtype dtype) {
  const double range = dtype == Dtype::kInt8 ? kIntegerLargest : 1;
  if (fill == Fill::kZeros) return {0, 0, 0};
  if (fill != Fill::kNormal) {
    return {fill == Fill::kPositive ? range / 2 : 0, range / std::numbers::sqrt3, range};
  }
  return dtype == Dtype::kInt8 ? Distribution{0, kIntegerNormalScale, range}
                               : Distribution{0, 1, 6};
}

Magnitudes::Magnitudes(const Problem& problem, Fill fill) {
  if (problem.scale != Scale::kNone) {
    // A tensor has just one, so it is kept well away from 1, where its absence wouldn't show.
    scale = problem.scale == Scale::kTensor ? 0.6 : 1;
    scale_octaves = problem.scale == Scale::kTensor ? 0.5 : 1;
    const double spread = 2 * scale_octaves * std::numbers::ln2;
    scales_rms = scale * scale * std::sinh(spread) / spread;
    least_scales = scale * scale / std::exp(spread);
    largest_scales = scale * scale * std::exp(spread);
  }
  const Distribution input = distribution_of(fill, problem.dtype);
  const double k = real(problem.k);
  product_rms = std::abs(problem.alpha) * scales_rms *
                std::sqrt(k * std::pow(input.rms, 4) + k * (k - 1) * std::pow(input.mean, 4));
  if (product_rms == 0) return;
  if (problem.epilogue.activation == Activation::kGelu) {
    a = shrinking(std::sqrt(product_rms), problem.a().scalar);
    b = shrinking(product_rms * a, problem.b().scalar);
    if (std::abs(problem.beta) > 1) c0 = shrinking(std::abs(problem.beta), problem.c().scalar);
    product_rms *= a * b;
  }
  if (problem.epilogue.bias) bias = product_rms / input.rms;
}

}  // namespace gemmflops
