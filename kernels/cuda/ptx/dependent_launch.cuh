#pragma once

namespace gemmflops::gpu::ptx {

/// A kernel started with `overlap` (see launch.cuh) calls this before it loads or stores. It
/// returns when the kernel before has ended, and lets the one after begin its own set-up.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

}  // namespace gemmflops::gpu::ptx
