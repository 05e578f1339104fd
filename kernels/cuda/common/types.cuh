// A dtype's CUDA types, and the way from a value known at run time to a template's argument.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <tuple>

#include "core/problem.hpp"
#include "util/with_constant.hpp"

namespace gemmflops::gpu {

/// In the order of Scalar.
template <Scalar kScalar>
using CudaType =
    std::tuple_element_t<static_cast<std::size_t>(kScalar),
                         std::tuple<double, float, float, __half, __nv_bfloat16, __nv_fp8_e4m3,
                                    std::int8_t, std::int32_t, __nv_fp8_e5m2>>;

template <Dtype kDtype>
struct Types {
  static constexpr Scalar kInput = describe(kDtype).input;
  static constexpr Scalar kInputB = describe(kDtype).input_b;
  using Input = CudaType<kInput>;
  using InputB = CudaType<kInputB>;
  using Sum = CudaType<describe(kDtype).sum>;
  using Output = CudaType<describe(kDtype).output>;
};

/// Values that move in one load or store.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T lanes[kCount];
};

/// with_constant on the device, for an `index` from kFirst up to kEnd.
template <int kFirst, int kEnd, class Visit>
__device__ __forceinline__ void switch_on(int index, const Visit& visit) {
  if constexpr (kEnd - kFirst == 1) {
    visit(std::integral_constant<int, kFirst>{});
  } else if (index < (kFirst + kEnd) / 2) {
    switch_on<kFirst, (kFirst + kEnd) / 2>(index, visit);
  } else {
    switch_on<(kFirst + kEnd) / 2, kEnd>(index, visit);
  }
}

/// Calls `visit` with the dtype's Types.
template <class Visit>
auto with_types(Dtype dtype, const Visit& visit) {
  return with_constant<kDtypes.size()>(static_cast<std::size_t>(dtype), [&](auto index) {
    return visit(Types<static_cast<Dtype>(decltype(index)::value)>{});
  });
}

}  // namespace gemmflops::gpu
