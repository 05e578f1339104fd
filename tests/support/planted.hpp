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
  kNoBias,
  kBiasByRow,
  kNoActivation,
  kReluForGelu,
  kNoAScale,
  kNoBScale,
  kNextAScale,
  kNextBScale,
  kFirstBlockScale,
  kNeighbouringExpert,
  kFirstExpertsBias,
  kFirstExpertsScale,
  kChangesScale,
  kChangesOffsets,
  kReadsAGap,
  kReadsBGap,
  kReadsC0Gap,
  kWritesGap,
};

/// The kernels' names, in the order of Bug.
inline constexpr std::array kBugNames{"right",
                                      "one-nan",
                                      "one-infinity",
                                      "nothing",
                                      "zeros",
                                      "drops-tail",
                                      "transposes",
                                      "one-off",
                                      "past-end",
                                      "before-start",
                                      "tf32-inputs",
                                      "clears-input",
                                      "adds-past-end",
                                      "clears-past-end",
                                      "mean-of-positive",
                                      "only-over-poison",
                                      "no-bias",
                                      "bias-by-row",
                                      "no-activation",
                                      "relu-for-gelu",
                                      "no-a-scale",
                                      "no-b-scale",
                                      "next-a-scale",
                                      "next-b-scale",
                                      "first-block-scale",
                                      "neighbouring-expert",
                                      "first-experts-bias",
                                      "first-experts-scale",
                                      "changes-scale",
                                      "changes-offsets",
                                      "reads-a-gap",
                                      "reads-b-gap",
                                      "reads-c0-gap",
                                      "writes-gap"};

/// Where the bugs that touch one element strike.
inline constexpr Index kVictimRow = 5;
inline constexpr Index kVictimColumn = 41;

/// One launch of a planted kernel. It shares no arithmetic with the reference.
struct Planted {
  Bug bug;
  Problem problem;
  Operands operands;
  Scalar output = problem.c().scalar;
  Scalar bias = problem.bias().scalar;
  ScaleDesc a_scales = problem.a_scales();
  ScaleDesc b_scales = problem.b_scales();

  /// `number` counts C's elements, without the gaps.
  template <class A, class B>
  GEMMFLOPS_HOST_DEVICE void element(Index number) const {
    const Element at{number / problem.n / problem.m, number / problem.n % problem.m,
                     number % problem.n};
    const Index index = problem.c_index(at.matrix, at.row, at.column);
    const auto is_written = [index](auto* c) { return is_result(c[index]); };
    if (bug == Bug::kNothing) return;
    if (bug == Bug::kOnlyOverPoison && visit_output(output, operands.c, is_written)) return;
    if (bug == Bug::kClearsInput) {
      // With A all zeros, zeros are the right answer.
      auto* a = const_cast<A*>(static_cast<const A*>(operands.a));
      for (Index depth = at.column; depth < problem.k; depth += problem.n)
        a[problem.a_index(at.matrix, at.row, depth)] = static_cast<A>(0.0);
    }
    const double sum =
        bug == Bug::kMeanOfPositive ? static_cast<double>(problem.k) / 4 : scaled_sum<A, B>(at);
    double result = finish(sum, at);
    if (is_victim(at)) result = strike(result, std::is_integral_v<A>);
    write(bug == Bug::kTransposes ? at.column * problem.m + at.row : index, result);
  }

 private:
  GEMMFLOPS_HOST_DEVICE static bool is_victim(const Element& at) {
    return at.row == kVictimRow && at.column == kVictimColumn;
  }

  GEMMFLOPS_HOST_DEVICE void write(Index index, double value) const {
    visit_output(output, operands.c, [=](auto* c) {
      c[index] = static_cast<std::remove_pointer_t<decltype(c)>>(value);
    });
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index b_matrix(const Element& at) const {
    if (problem.experts == 1) return at.matrix;
    const int own = expert_of_row(operands.expert_offsets, problem.experts, at.row);
    const bool follows_another = at.row > 0 && operands.expert_offsets[own] == at.row;
    // Just one row goes astray: the first of the last expert that has any.
    const bool is_last = operands.expert_offsets[own + 1] == problem.m;
    return bug == Bug::kNeighbouringExpert && follows_another && is_last ? own - 1 : own;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE float scale(const Element& at, Index depth) const {
    if (problem.scale == Scale::kNone) return 1;
    if (bug == Bug::kFirstBlockScale) depth = 0;
    const Index matrix = bug == Bug::kFirstExpertsScale ? 0 : b_matrix(at);
    // Each scale has a neighbour, if only in the padding.
    const Index a = a_scales.index(at.matrix, at.row, depth) ^ (bug == Bug::kNextAScale ? 1 : 0);
    const Index b = b_scales.index(matrix, at.column, depth) ^ (bug == Bug::kNextBScale ? 1 : 0);
    return (bug == Bug::kNoAScale ? 1 : operands.a_scales[a]) *
           (bug == Bug::kNoBScale ? 1 : operands.b_scales[b]);
  }

  template <class A, class B>
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double scaled_sum(const Element& at) const {
    using Sum = std::conditional_t<sizeof(A) == 8 || std::is_integral_v<A>, double, float>;
    if (bug == Bug::kZeros || bug == Bug::kClearsInput) return 0;
    const auto read = [&](auto element) {
      const auto value = static_cast<double>(element);
      return static_cast<Sum>(bug == Bug::kRoundsToTf32 ? static_cast<double>(Tf32(value)) : value);
    };
    const auto* a = static_cast<const A*>(operands.a);
    const auto* b = static_cast<const B*>(operands.b);
    const Index matrix = b_matrix(at);
    const Index depths = problem.k - (bug == Bug::kDropsTail ? 32 : 0);
    const Index run = problem.scale == Scale::kBlock ? Index{kScaleBlock} : depths;
    Sum total = 0;
    for (Index first = 0; first < depths; first += run) {
      Sum sum = 0;
      for (Index depth = first; depth < depths && depth < first + run; ++depth) {
        sum += read(a[problem.a_index(at.matrix, at.row, depth)]) *
               read(b[problem.b_index(matrix, depth, at.column)]);
      }
      total += scale(at, first) * sum;
    }
    // As a tile that overhangs would. The last element of the first stored row is in its gap.
    if (bug == Bug::kReadsAGap && is_victim(at)) total += read(a[problem.a_stride() - 1]);
    if (bug == Bug::kReadsBGap && is_victim(at)) total += read(b[problem.b_stride() - 1]);
    return total;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double finish(double sum, const Element& at) const {
    double x = problem.alpha * sum;
    if (problem.beta != 0) {
      const Index column = bug == Bug::kReadsC0Gap && is_victim(at) ? problem.n : at.column;
      x += problem.beta *
           read_output(output, operands.c0, problem.c_index(at.matrix, at.row, column));
    }
    if (problem.epilogue.bias && bug != Bug::kNoBias) {
      x += read_output(bias, operands.bias,
                       problem.bias_index(bug == Bug::kFirstExpertsBias ? 0 : b_matrix(at),
                                          bug == Bug::kBiasByRow ? at.row % problem.n : at.column));
    }
    const Activation activation = problem.epilogue.activation;
    if (activation == Activation::kNone || bug == Bug::kNoActivation) return x;
    if (activation == Activation::kRelu || bug == Bug::kReluForGelu) return fmax(x, 0.0);
    return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
  }

  /// What happens at the victim. Gives its value.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double strike(double result, bool integer) const {
    const Index end = problem.c_index(problem.batch, 0, 0);
    if (bug == Bug::kPastEnd) write(end, 1);
    if (bug == Bug::kAddsPastEnd) write(end, read_output(output, operands.c, end) + 1);
    if (bug == Bug::kClearsPastEnd) write(end, 0);
    if (bug == Bug::kBeforeStart) write(-1, 1);
    if (bug == Bug::kWritesGap) write(problem.c_index(0, kVictimRow, problem.n), 0);
    if (bug == Bug::kChangesScale) *const_cast<float*>(operands.a_scales) = 1;
    if (bug == Bug::kChangesOffsets) const_cast<std::int32_t*>(operands.expert_offsets)[0] = -1;
    if (bug == Bug::kOneNan) return integer ? -2147483648.0 : static_cast<double>(NAN);
    if (bug == Bug::kOneInfinity) return integer ? 2147483647.0 : static_cast<double>(INFINITY);
    const double input_rms = integer ? double{kIntegerNormalScale} : 1;
    const double off = sqrt(static_cast<double>(problem.k)) * input_rms * input_rms;
    return bug == Bug::kOneOff ? result + off : result;
  }
};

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

inline Support any_problem() { return Support::everything(); }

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
