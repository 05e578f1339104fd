#pragma once

#include "kernels/cpu/tuned/conversions.hpp"
#include "kernels/cpu/tuned/unit.hpp"

namespace gemmflops::cpu {

/// C = act(alpha·sum + beta·C0 + bias), for a run of at most kLongestRun.
template <class Set, class Sum>
void finish(const Problem& problem, const Operands& operands, const Group& group, const Run& run) {
  Set::run([&] {
    using Factor = std::conditional_t<std::is_integral_v<Sum>, std::int64_t, Sum>;
    const auto factor = [](double value) { return static_cast<Sum>(static_cast<Factor>(value)); };
    const Index count = run.count;
    alignas(kCacheLine) Sum values[kLongestRun];
    alignas(kCacheLine) Sum addends[kLongestRun];
    const auto add = [&](Sum times, Scalar scalar, const void* first, Index index) {
      widen<Set>(scalar, static_cast<const std::byte*>(first) + index * size_of(scalar), count,
                 addends);
      for (Index i = 0; i < count; ++i) values[i] += times * addends[i];
    };

    const Sum alpha = factor(problem.alpha);
    const auto* const sums = reinterpret_cast<const Sum*>(run.sums);
    for (Index i = 0; i < count; ++i) values[i] = alpha * sums[i * run.stride];
    const Scalar output = problem.c().scalar;
    const Index index = problem.c_index(group.matrix, run.row, run.column);
    if (problem.beta != 0) add(factor(problem.beta), output, operands.c0, index);
    if (problem.epilogue.bias)
      add(1, problem.bias().scalar, operands.bias, problem.bias_index(group.b_matrix, run.column));
    if constexpr (std::is_floating_point_v<Sum>) {
      if (const Activation activation = problem.epilogue.activation;
          activation != Activation::kNone)
        for (Index i = 0; i < count; ++i) values[i] = activated(activation, values[i]);
    }
    narrow(values, count, output, static_cast<std::byte*>(operands.c) + index * size_of(output));
  });
}

}  // namespace gemmflops::cpu
