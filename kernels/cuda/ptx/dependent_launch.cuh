// Programmatic dependent launch (PDL).
#pragma once

namespace gemmflops::gpu::ptx {

/// Returns when the kernel before this one in the stream has ended.
__device__ inline void griddepcontrol_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The kernel after this one may start once every block has called it.
__device__ inline void griddepcontrol_launch_dependents() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// A kernel started with `pdl` (see launch.cuh) calls this before it loads or stores. It
/// returns when the kernel before has ended, and lets the one after begin its own set-up.
__device__ inline void wait_for_previous_kernel() {
  griddepcontrol_wait();
  griddepcontrol_launch_dependents();
}

}  // namespace gemmflops::gpu::ptx
