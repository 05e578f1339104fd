// The warp-wide tensor-core instruction.
#pragma once

#include <cuda_fp8.h>

#include <cstdint>

#include "core/dtype.hpp"
#include "kernels/cuda/ptx/since.cuh"

namespace gemmflops::gpu::ptx {

#define MMA(CAPABILITY, SHAPE_AND_TYPES, CONSTRAINT)                                             \
  ASM_SINCE(                                                                                     \
      CAPABILITY,                                                                                \
      "mma.sync.aligned." SHAPE_AND_TYPES                                                        \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" : CONSTRAINT(upper[0]), \
      CONSTRAINT(upper[1]), CONSTRAINT(lower[0]), CONSTRAINT(lower[1]) : "r"(a[0]), "r"(a[1]),   \
      "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// Adds a 16 × 8 product over 32 bytes of k. Lane i holds the sums of rows i / 4 (`upper`) and i /
/// 4 + 8, in columns 2·(i % 4) and the next. An e5m2 A goes with an e4m3 B.
template <Scalar kInput, class Sum>
__device__ void mma(Sum* upper, Sum* lower, const std::uint32_t (&a)[4],
                    const std::uint32_t (&b)[2]) {
  if constexpr (kInput == Scalar::kF16) {
    MMA(80, "m16n8k16.row.col.f32.f16.f16.f32", "+f");
  } else if constexpr (kInput == Scalar::kBf16) {
    MMA(80, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  } else if constexpr (kInput == Scalar::kTf32) {
    MMA(80, "m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  } else if constexpr (kInput == Scalar::kE4m3) {
    MMA(89, "m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
  } else if constexpr (kInput == Scalar::kE5m2) {
    MMA(89, "m16n8k32.row.col.f32.e5m2.e4m3.f32", "+f");
  } else {
    MMA(80, "m16n8k32.row.col.s32.s8.s8.s32", "+r");
  }
}

#undef MMA

/// The same product of fp8 values as two of fp16, which holds them exactly.
template <Scalar kInput>
__device__ void widened_mma(float* upper, float* lower, const std::uint32_t (&a)[4],
                            const std::uint32_t (&b)[2]) {
  const auto widen = [](std::uint32_t pair, __nv_fp8_interpretation_t type) {
    const __half2_raw halves =
        __nv_cvt_fp8x2_to_halfraw2(static_cast<__nv_fp8x2_storage_t>(pair), type);
    return halves.x | std::uint32_t{halves.y} << 16;
  };
  constexpr auto kOfA = kInput == Scalar::kE5m2 ? __NV_E5M2 : __NV_E4M3;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    mma<Scalar::kF16>(upper, lower,
                      {widen(a[2 * i], kOfA), widen(a[2 * i + 1], kOfA),
                       widen(a[2 * i] >> 16, kOfA), widen(a[2 * i + 1] >> 16, kOfA)},
                      {widen(b[i], __NV_E4M3), widen(b[i] >> 16, __NV_E4M3)});
  }
}

/// The same product on the same registers, from the smaller instructions that Turing has.
template <Scalar kInput, class Sum>
__device__ void turing_mma(Sum* upper, Sum* lower, const std::uint32_t (&a)[4],
                           const std::uint32_t (&b)[2]) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if constexpr (kInput == Scalar::kF16) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
          " {%0, %1, %2, %3};"
          : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
          : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    } else {
#pragma unroll
      for (int rows = 0; rows < 2; ++rows) {
        Sum* pair = rows == 0 ? upper : lower;
        asm volatile(
            "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(pair[0]), "+r"(pair[1])
            : "r"(a[2 * half + rows]), "r"(b[half]));
      }
    }
  }
}

template <Scalar kInput>
__device__ void mma(double* upper, double* lower, const double (&a)[2], const double (&b)[1]) {
#if __CUDA_ARCH__ >= 900
  // On Hopper, the m8 shape runs at half the rate.
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6},"
      " {%0, %1, %2, %3};"
      : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
      : "d"(a[0]), "d"(a[1]), "d"(b[0]));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    double* pair = half == 0 ? upper : lower;
    ASM_SINCE(
        80,
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(
            pair[0]),
        "+d"(pair[1]) : "d"(a[half]), "d"(b[0]));
  }
#endif
}

/// Twice the k, for half the instructions. Needs 9.0.
__device__ inline void mma_k8(double* upper, double* lower, const double (&a)[4],
                              const double (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
      " {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

}  // namespace gemmflops::gpu::ptx
