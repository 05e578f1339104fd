// Compiled without contraction, so that x * y + z rounds twice.
#include "probe/precision.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gemmflops {
namespace {

static_assert(std::numeric_limits<Exact>::digits >= 64);

template <class T>
T on_cpu(Function function, T x, T y, T z) {
  switch (function) {
    case Function::kSqrt:
      return std::sqrt(x);
    case Function::kRsqrt:
      return 1 / std::sqrt(x);
    case Function::kExp:
      return std::exp(x);
    case Function::kLog:
      return std::log(x);
    case Function::kDiv:
      return x / y;
    case Function::kFma:
      return std::fma(x, y, z);
    default:
      return x * y + z;
  }
}

/// Evenly over -20 to 20 for exp, and over -2 to 2 for the multiply-adds, whose sums then often
/// cancel. For the rest, the exponent is spread over -20 to 20.
Exact random_argument(Function function, std::uint64_t bits) {
  const Exact unit = 2 * std::ldexp(static_cast<Exact>(bits), -64) - 1;
  if (function == Function::kExp) return 20 * unit;
  return operand_count(function) == 3 ? 2 * unit : std::exp2(20 * unit);
}

Worst worst_of(const std::vector<double>& values, const Results& results, Precision precision) {
  Worst worst;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double ulps = ulps_between(values[i], results.truths[i], precision).value_or(INFINITY);
    if (ulps > worst.ulps) worst = {ulps, results.inputs[i]};
  }
  return worst;
}

}  // namespace

Exact true_value(Function function, const ExactArguments& arguments) {
  const auto [x, y, z] = arguments;
  return on_cpu(function == Function::kMulAdd ? Function::kFma : function, x, y, z);
}

Arguments rounded_to(Precision precision, const ExactArguments& arguments) {
  const auto round = [&](Exact value) {
    return precision == Precision::kDouble ? static_cast<double>(value)
                                           : static_cast<double>(static_cast<float>(value));
  };
  return {round(arguments[0]), round(arguments[1]), round(arguments[2])};
}

std::optional<double> ulps_between(double value, Exact truth, Precision precision) {
  if (!std::isfinite(value) || !std::isfinite(truth)) return std::nullopt;
  const bool wide = precision == Precision::kDouble;
  const int exponent = std::max(std::ilogb(truth), wide ? -1022 : -126);
  return static_cast<double>(std::ldexp(std::abs(value - truth), (wide ? 52 : 23) - exponent));
}

Results evaluate(Function function, Precision precision, std::span<const ExactArguments> inputs,
                 [[maybe_unused]] Device* gpu) {
  Results results;
  for (const ExactArguments& exact : inputs) {
    const auto [x, y, z] = results.inputs.emplace_back(rounded_to(precision, exact));
    results.truths.push_back(true_value(function, {x, y, z}));
    results.cpu.push_back(precision == Precision::kDouble
                              ? on_cpu(function, x, y, z)
                              : on_cpu(function, static_cast<float>(x), static_cast<float>(y),
                                       static_cast<float>(z)));
  }
  if constexpr (GEMMFLOPS_CUDA_VERSION != 0) {
    if (gpu != nullptr) results.gpu = evaluate_on_gpu(*gpu, function, precision, results.inputs);
  }
  return results;
}

std::vector<Precision> precisions_of(Function function, const Device* gpu) {
  if (gpu == nullptr || !has_fast_form(function)) return {Precision::kFloat, Precision::kDouble};
  return {Precision::kFloat, Precision::kFast, Precision::kDouble};
}

std::vector<Accuracy> survey(Function function, std::uint32_t seed, Device* gpu) {
  std::vector<ExactArguments> inputs(kSurveyInputs);
  std::uint64_t counter = scramble(seed);
  for (ExactArguments& arguments : inputs) {
    for (std::size_t i = 0; i < operand_count(function); ++i)
      arguments.at(i) = random_argument(function, scramble(++counter));
  }
  std::vector<Accuracy> routes;
  for (const Precision precision : precisions_of(function, gpu)) {
    const Results results = evaluate(function, precision, inputs, gpu);
    routes.push_back({function, precision, worst_of(results.cpu, results, precision), {}, {}});
    if (results.gpu.empty()) continue;
    routes.back().gpu = worst_of(results.gpu, results, precision);
    double differing = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      differing += results.cpu[i] == results.gpu[i] ? 0 : 1;
    routes.back().differ_pct = 100 * differing / kSurveyInputs;
  }
  return routes;
}

std::vector<double> newton_steps_to_sqrt(double value, double start) {
  constexpr std::size_t kMostSteps = 6;
  std::vector<double> steps;
  double root = start;
  while (std::isnormal(root) && steps.size() < kMostSteps) {
    // The fused residual is exact, so the steps end on the correctly rounded root.
    const double next = root + std::fma(-root, root, value) / (2 * root);
    if (next == root) break;
    root = steps.emplace_back(next);
  }
  return steps;
}

}  // namespace gemmflops
