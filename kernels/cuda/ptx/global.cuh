// Global memory: a prefetch, wide stores, and counters through which blocks hand data to each
// other.
#pragma once

namespace gemmflops::gpu::ptx {

__device__ inline void prefetch_l1(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

__device__ inline void store_global(void* target, uint2 words) {
  asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(target), "r"(words.x), "r"(words.y)
               : "memory");
}

__device__ inline void store_global(void* target, uint4 words) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(target), "r"(words.x), "r"(words.y),
               "r"(words.z), "r"(words.w)
               : "memory");
}

__device__ inline int load_acquire(const unsigned& counter) {
  int value = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(&counter) : "memory");
  return value;
}

/// Releases this thread's writes, acquires those of earlier arrivals, and returns their count.
__device__ inline int arrive(unsigned& counter) {
  int before = 0;
  asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;"
               : "=r"(before)
               : "l"(&counter)
               : "memory");
  return before;
}

}  // namespace gemmflops::gpu::ptx
