// Kernels with one known fault each, for every dtype, on the CPU and on the GPU.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "kernels/registry.hpp"

namespace gemmflops::test {

enum class Bug : std::uint8_t {
  kNone,
  kOneNan,
  kOneInfinity,
  kNothing,
  kZeros,
  kDropsTail,
  kTransposes,
  kOneOff,
  kPastEnd,
  kBeforeStart,
  kRoundsToTf32,
  kClearsInput,
  kAddsPastEnd,
  kClearsPastEnd,
  kMeanOfPositive,
  kOnlyOverPoison,
};

/// The kernels' names, in the order of Bug.
inline constexpr std::array kBugNames{
    "right",         "one-nan",         "one-infinity",     "nothing",
    "zeros",         "drops-tail",      "transposes",       "one-off",
    "past-end",      "before-start",    "tf32-inputs",      "clears-input",
    "adds-past-end", "clears-past-end", "mean-of-positive", "only-over-poison"};

/// Where the bugs that touch one element strike.
inline constexpr Index kVictimRow = 5;
inline constexpr Index kVictimColumn = 41;

template <class Input, class Output>
GEMMFLOPS_HOST_DEVICE void planted_element(Bug bug, const Problem& problem,
                                           const Operands& operands, Index index) {
  using Sum = std::conditional_t<sizeof(Input) == 8 || std::is_integral_v<Input>, double, float>;
  const Index column = index % problem.n;
  const Index row = index / problem.n % problem.m;
  const Index matrix = index / problem.n / problem.m;
  const auto read = [&](const void* first, Index at) {
    const auto value = static_cast<double>(static_cast<const Input*>(first)[at]);
    return static_cast<Sum>(bug == Bug::kRoundsToTf32 ? static_cast<double>(Tf32(value)) : value);
  };
  auto* c = static_cast<Output*>(operands.c);
  if (bug == Bug::kNothing || (bug == Bug::kOnlyOverPoison && is_result(c[index]))) return;
  if (bug == Bug::kClearsInput) {
    // With A all zeros, zeros are the right answer.
    auto* a = const_cast<Input*>(static_cast<const Input*>(operands.a));
    for (Index depth = column; depth < problem.k; depth += problem.n) {
      a[problem.a_index(matrix, row, depth)] = static_cast<Input>(0.0);
    }
  }

  Sum sum = 0;
  const bool multiplies = bug != Bug::kZeros && bug != Bug::kClearsInput;
  const Index depths = multiplies ? problem.k - (bug == Bug::kDropsTail ? 32 : 0) : 0;
  for (Index depth = 0; depth < depths; ++depth) {
    sum += read(operands.a, problem.a_index(matrix, row, depth)) *
           read(operands.b, problem.b_index(matrix, depth, column));
  }
  double result =
      problem.alpha * (bug == Bug::kMeanOfPositive ? static_cast<double>(problem.k) / 4 : sum);
  if (problem.beta != 0) {
    result += problem.beta * static_cast<double>(static_cast<const Output*>(operands.c0)[index]);
  }

  if (row == kVictimRow && column == kVictimColumn) {
    const double input_rms = std::is_integral_v<Input> ? kIntegerNormalScale : 1;
    const bool integer = std::is_integral_v<Output>;
    if (bug == Bug::kOneOff) result += sqrt(static_cast<double>(problem.k)) * input_rms * input_rms;
    if (bug == Bug::kOneNan) result = integer ? -2147483648.0 : static_cast<double>(NAN);
    if (bug == Bug::kOneInfinity) result = integer ? 2147483647.0 : static_cast<double>(INFINITY);
    if (bug == Bug::kPastEnd) c[problem.batch * problem.m * problem.n] = static_cast<Output>(1.0);
    Output& past_end = c[problem.c_elements()];
    if (bug == Bug::kAddsPastEnd) past_end = static_cast<Output>(static_cast<double>(past_end) + 1);
    if (bug == Bug::kClearsPastEnd) past_end = static_cast<Output>(0.0);
    if (bug == Bug::kBeforeStart) c[-1] = static_cast<Output>(1.0);
  }
  c[bug == Bug::kTransposes ? column * problem.m + row : index] = static_cast<Output>(result);
}

inline constexpr unsigned kWalkLines = 1024;
inline constexpr unsigned kWalkLineWords = 32;

/// Visits each 128-byte line of a buffer of zeros once, in an order that no prefetcher follows.
/// Each load waits for the one before, so the time tells where the lines were.
GEMMFLOPS_HOST_DEVICE inline void walk_lines(const void* zeros) {
  unsigned line = 0;
  for (unsigned step = 0; step < kWalkLines; ++step) {
    const unsigned zero =
        static_cast<const volatile unsigned*>(zeros)[Index{line} * kWalkLineWords];
    line = (line * 165 + 1 + zero) % kWalkLines;
  }
}

void walk_lines_on_gpu(const void* zeros, void* stream);

void planted_on_cpu(Bug bug, const Problem& problem, const Operands& operands);

/// All that `naive` takes.
inline Support any_problem() { return built_in_kernels().at(0).support; }

/// A kernel whose launch is `launch(problem, operands, stream)`, from a fresh copy for each case.
template <class LaunchWithProblem>
Kernel kernel_of(std::string name, DeviceKind device, const LaunchWithProblem& launch) {
  return {std::move(name), device, "for tests", any_problem(),
          [=](const Problem& problem, Device&) {
            const auto state = std::make_shared<LaunchWithProblem>(launch);
            return std::vector<Launcher>{{"planted", [=](const Operands& operands, void* stream) {
                                            (*state)(problem, operands, stream);
                                          }}};
          }};
}

/// One kernel for each Bug, and `first-only`, `remembers`, `launch-error`, `crashes` and `hangs`.
void add_planted_cpu_kernels(std::vector<Kernel>& kernels);
void add_planted_gpu_kernels(std::vector<Kernel>& kernels);

}  // namespace gemmflops::test
