#pragma once

#include "kernels/cuda/common/condition.hpp"
#include "kernels/cuda/tiling/repacking.hpp"

namespace gemmflops::gpu {

struct PersistentJob {
  Problem problem;
  /// Of the product `as_multiplied`.
  KernelInputs inputs;
  Tiling tiling;
  Condition condition = {};

  static PersistentJob of(const Problem& problem, const Tiling& tiling) {
    const Problem product = as_multiplied(problem, tiling);
    return {problem, inputs_of(product, tiling.kernel, tiling.arithmetic), tiling};
  }

  /// As the problem names them.
  [[nodiscard]] KernelInputs given_inputs() const {
    return tiling.is_swapped ? KernelInputs{inputs.b, inputs.a} : inputs;
  }
};

}  // namespace gemmflops::gpu
