#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "kernels/kernel.hpp"

namespace gemmflops::cpu {

std::vector<Launcher> prepare_naive(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tiled(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device);
std::vector<Launcher> prepare_blas(const Problem& problem, Device& device);
std::vector<Launcher> prepare_onednn(const Problem& problem, Device& device);

/// `tuned` for this many threads, each with this much of a level-2 cache.
Launcher tuned_launcher(const Problem& problem, Device& device, int threads, Index level2_bytes);

using Multiply = void (*)(const Problem&, const Operands&);

inline Launcher launcher_for(const Problem& problem, std::string variant,
                             std::optional<int> vector_bits, Multiply fp32, Multiply fp64) {
  const Multiply multiply = problem.dtype == Dtype::kFp64 ? fp64 : fp32;
  return {.variant = std::move(variant),
          .launch = [=](const Operands& operands, void*) { multiply(problem, operands); },
          .vector_bits = vector_bits};
}

/// For the libraries, which update C in place. The copy is part of their time.
inline void copy_c0(const Problem& problem, const Operands& operands) {
  const MatrixDesc c = problem.c();
  const Index runs = c.has_gaps() ? problem.batch * problem.m : 1;
  const auto bytes = static_cast<std::size_t>(problem.c_elements() / runs * c.element_bytes());
  for (Index run = 0; run < runs; ++run) {
    std::memcpy(static_cast<std::byte*>(operands.c) + run * c.pitch_bytes(),
                static_cast<const std::byte*>(operands.c0) + run * c.pitch_bytes(), bytes);
  }
}

/// Rows of C that have the same B: a matrix of the batch, or an expert's.
struct Group {
  /// Of A and C.
  Index matrix;
  Index b_matrix;
  Index end_row;
};

inline Group group_of(const Problem& problem, const Operands& operands, Index matrix, Index row) {
  if (problem.experts == 1) return {matrix, matrix, problem.m};
  const std::int32_t* offsets = operands.expert_offsets;
  const int expert = expert_of_row(offsets, problem.experts, row);
  return {0, expert, offsets[expert + 1]};
}

template <class T>
T activated(Activation activation, T x) {
  if (activation == Activation::kNone) return x;
  if (activation == Activation::kRelu) return std::max(x, T{0});
  // (1 + tanh(u)) / 2 is 1 / (1 + exp(-2u)), which is quicker.
  constexpr T kRootOfTwoOverPi = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return x / (1 + std::exp(-2 * kRootOfTwoOverPi * (x + static_cast<T>(0.044715) * x * x * x)));
}

/// C = act(alpha·sum + beta·C0 + bias), for one element.
template <class T>
void write_result(const Problem& problem, const Operands& operands, const Group& group, Index row,
                  Index column, T sum) {
  const Index index = problem.c_index(group.matrix, row, column);
  T x = static_cast<T>(problem.alpha) * sum;
  if (problem.beta != 0)
    x += static_cast<T>(problem.beta) * static_cast<const T*>(operands.c0)[index];
  if (problem.epilogue.bias)
    x += static_cast<const T*>(operands.bias)[problem.bias_index(group.b_matrix, column)];
  static_cast<T*>(operands.c)[index] = activated(problem.epilogue.activation, x);
}

}  // namespace gemmflops::cpu
