// Approximate instructions for which CUDA has no intrinsic.
#pragma once

namespace gemmflops::gpu::ptx {

__device__ inline float sqrt_approx(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline float rsqrt_approx(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Right to about 2^-11.
__device__ inline float tanh_approx(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace gemmflops::gpu::ptx
