// The standard library's distributions, and its exp and log, differ between machines. So only its
// generator and correctly rounded arithmetic are used.
#include "core/routing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <span>

namespace gemmflops {
namespace {

class Draws {
 public:
  explicit Draws(std::uint32_t seed) : bits_(seed) {}

  double uniform() { return static_cast<double>(bits_() >> 32) * 0x1p-32; }

  /// Twelve uniform values have a variance of 1, and a sum that is near enough to normal.
  double normal() {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += uniform();
    return sum;
  }

  /// e^x is about (1 + x/2^20)^(2^20).
  double log_normal() {
    double power = 1 + normal() * 0x1p-20;
    for (int i = 0; i < 20; ++i) power *= power;
    return power;
  }

  /// Many trials are not made one by one, as their count is all but normal.
  Index binomial(Index trials, double chance) {
    constexpr Index kMostSingleTrials = 128;
    if (trials > kMostSingleTrials) {
      const double mean = real(trials) * chance;
      const double count = std::fma(normal(), std::sqrt(mean * (1 - chance)), mean);
      return std::clamp<Index>(std::llround(count), 0, trials);
    }
    Index count = 0;
    for (Index trial = 0; trial < trials; ++trial) count += uniform() < chance ? 1 : 0;
    return count;
  }

 private:
  std::mt19937_64 bits_;
};

/// Each row picks an expert by the weights: first the half that it is in, and so on. `offsets` has
/// its two ends already.
// NOLINTNEXTLINE(misc-no-recursion): at most 16 deep.
void divide(std::span<std::int32_t> offsets, std::span<const double> weights, Draws& draws) {
  if (weights.size() == 1) return;
  const std::size_t half = weights.size() / 2;
  const auto sum = [](std::span<const double> of) {
    return std::accumulate(of.begin(), of.end(), 0.0);
  };
  const Index rows =
      draws.binomial(offsets.back() - offsets.front(), sum(weights.first(half)) / sum(weights));
  offsets[half] = offsets.front() + static_cast<std::int32_t>(rows);
  divide(offsets.first(half + 1), weights.first(half), draws);
  divide(offsets.subspan(half), weights.subspan(half), draws);
}

double dense_bytes(const MatrixDesc& matrix) {
  return real(matrix.side * matrix.depth) * real(matrix.element_bytes());
}

/// Of one matrix.
double scale_bytes(const ScaleDesc& scales, const MatrixDesc& matrix) {
  if (scales.matrices == 0) return 0;
  const Index across = scales.side_stride == 0 ? 1 : ceil_div(matrix.side, scales.side_block);
  const Index along = scales.depth_stride == 0 ? 1 : ceil_div<Index>(matrix.depth, kScaleBlock);
  return real(across * along) * sizeof(float);
}

}  // namespace

std::vector<std::int32_t> expert_offsets(const Problem& problem) {
  std::vector<std::int32_t> offsets;
  for (Index expert = 0; expert <= problem.experts; ++expert)
    offsets.push_back(static_cast<std::int32_t>(expert * problem.m / problem.experts));
  if (problem.routing == Routing::kEven || problem.experts == 1) return offsets;

  Draws draws(problem.routing_seed);
  std::vector<double> weights(static_cast<std::size_t>(problem.experts), 1);
  if (problem.routing == Routing::kSkewed)
    std::ranges::generate(weights, [&] { return draws.log_normal(); });
  divide(offsets, weights, draws);
  return offsets;
}

Traffic::Traffic(const Problem& problem)
    : a(dense_bytes(problem.a()) * real(problem.batch)),
      b(dense_bytes(problem.b()) * real(problem.batch)),
      bias(problem.epilogue.bias ? dense_bytes(problem.bias()) : 0),
      a_scales(scale_bytes(problem.a_scales(), problem.a()) * real(problem.batch)),
      b_scales(scale_bytes(problem.b_scales(), problem.b()) * real(problem.batch)),
      c(dense_bytes(problem.c()) * real(problem.batch)) {
  if (problem.beta != 0) c0 = c;
  std::vector<std::int32_t> offsets = expert_offsets(problem);
  const Index experts_with_rows = problem.experts - std::ssize(std::ranges::unique(offsets));
  for (double* bytes : {&b, &bias, &b_scales}) *bytes *= real(experts_with_rows);
}

}  // namespace gemmflops
