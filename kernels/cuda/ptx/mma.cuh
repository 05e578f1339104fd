// The warp-wide tensor-core instruction of compute capability 8.0 and later.
#pragma once

#include <cstdint>

#include "core/dtype.hpp"

namespace gemmflops::gpu::ptx {

#define MMA(SHAPE_AND_TYPES, CONSTRAINT)                                           \
  asm volatile("mma.sync.aligned." SHAPE_AND_TYPES                                 \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"  \
               : CONSTRAINT(upper[0]), CONSTRAINT(upper[1]), CONSTRAINT(lower[0]), \
                 CONSTRAINT(lower[1])                                              \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// Adds a 16 × 8 product over 32 bytes of k. Lane i holds the sums of rows i / 4 (`upper`) and i /
/// 4 + 8, in columns 2·(i % 4) and the next.
template <Scalar kInput, class Sum>
__device__ void mma(Sum* upper, Sum* lower, const std::uint32_t (&a)[4],
                    const std::uint32_t (&b)[2]) {
  if constexpr (kInput == Scalar::kF16) {
    MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  } else if constexpr (kInput == Scalar::kBf16) {
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  } else if constexpr (kInput == Scalar::kTf32) {
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  } else {
    MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  }
}

#undef MMA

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
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(pair[0]), "+d"(pair[1])
                 : "d"(a[half]), "d"(b[0]));
  }
#endif
}

/// blockIdx.x, read anew: what follows from it then needs no registers in the meantime.
__device__ inline unsigned block_index() {
  unsigned index = 0;
  asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(index));
  return index;
}

}  // namespace gemmflops::gpu::ptx
