#pragma once

#include "kernels/cuda/common/accumulators.cuh"
#include "kernels/cuda/ptx/approximate.cuh"

namespace gemmflops::gpu {

// GELU(x) = x/2·(1 + tanh u) = x / (1 + exp(-2u)), with u = √(2/π)·(x + 0.044715x³).
inline constexpr double kGeluLinear = 0.7978845608028654;
inline constexpr double kGeluCubic = kGeluLinear * 0.044715;

/// `rounds_to_16_bits`: the approximate tanh then does, with one special function in place of two.
template <class Down, class Across>
__device__ void apply_gelu(Accumulators<float, Down, Across>& sums, const Place& place,
                           bool rounds_to_16_bits) {
  const auto times_u = [](double factor, float x) {
    return x * (static_cast<float>(factor * kGeluLinear) +
                static_cast<float>(factor * kGeluCubic) * x * x);
  };
  if (rounds_to_16_bits) {
    return sums.for_each(place, [&](float& x, int, int) {
      x = fmaf(0.5F * x, ptx::tanh_approx(times_u(1, x)), 0.5F * x);
    });
  }
  sums.template change_in_turns<8>(
      [&](float x) { return __fdividef(x, 1 + __expf(times_u(-2, x))); });
}

template <class Down, class Across>
__device__ void apply_gelu(Accumulators<double, Down, Across>& sums, const Place& /*place*/,
                           bool /*rounds_to_16_bits*/) {
  sums.template change_in_turns<2>(
      [](double x) { return x / 2 * (1 + tanh(x * (kGeluLinear + kGeluCubic * x * x))); });
}

}  // namespace gemmflops::gpu
