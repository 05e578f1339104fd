// Indices that are read anew. What follows from them then takes no registers in the meantime.
#pragma once

namespace gemmflops::gpu::ptx {

__device__ inline unsigned block_index() {
  unsigned index = 0;
  asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(index));
  return index;
}

__device__ inline int lane_index() {
  int index = 0;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(index));
  __builtin_assume(index >= 0 && index < 32);
  return index;
}

}  // namespace gemmflops::gpu::ptx
