#pragma once

#include "kernels/kernel.hpp"

namespace gemmflops::cpu {

std::vector<Launcher> prepare_naive(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tiled(const Problem& problem, Device& device);
std::vector<Launcher> prepare_blas(const Problem& problem, Device& device);

using Multiply = void (*)(const Problem&, const Operands&);

inline std::vector<Launcher> launcher_for(const Problem& problem, std::string variant,
                                          Multiply fp32, Multiply fp64) {
  const Multiply multiply = problem.dtype == Dtype::kFp64 ? fp64 : fp32;
  return {
      {std::move(variant), [=](const Operands& operands, void*) { multiply(problem, operands); }}};
}

/// C = alpha·sum + beta·C0, for one element.
template <class T>
void write_result(const Problem& problem, const Operands& operands, Index index, T sum) {
  T result = static_cast<T>(problem.alpha) * sum;
  if (problem.beta != 0) {
    result += static_cast<T>(problem.beta) * static_cast<const T*>(operands.c0)[index];
  }
  static_cast<T*>(operands.c)[index] = result;
}

}  // namespace gemmflops::cpu
