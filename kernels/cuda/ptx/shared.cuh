// Moving data into, out of and within shared memory, by its 32-bit addresses.
#pragma once

#include <cstdint>

#include "kernels/cuda/ptx/since.cuh"

namespace gemmflops::gpu::ptx {

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Copies 16 bytes from global memory, or writes zeros and reads nothing.
__device__ inline void cp_async(std::uint32_t target, const void* source, bool wanted) {
  ASM_SINCE(80,
            "{ .reg .pred zeros; setp.eq.b32 zeros, %2, 0;\n"
            "cp.async.cg.shared.global [%0], [%1], 16, zeros; }" ::"r"(target),
            "l"(source), "r"(int{wanted}) : "memory");
}

__device__ inline void cp_async_word(std::uint32_t target, const void* source) {
  ASM_SINCE(80, "cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"(source) : "memory");
}

__device__ inline float load_shared(std::uint32_t address) {
  float value = 0;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address) : "memory");
  return value;
}

__device__ inline double load_shared_double(std::uint32_t address) {
  double value = 0;
  asm volatile("ld.shared.f64 %0, [%1];" : "=d"(value) : "r"(address) : "memory");
  return value;
}

__device__ inline float4 load_shared_four(std::uint32_t address) {
  float4 four{};
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(four.x), "=f"(four.y), "=f"(four.z), "=f"(four.w)
               : "r"(address)
               : "memory");
  return four;
}

__device__ inline uint2 load_shared_pair(std::uint32_t address) {
  uint2 pair{};
  asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
               : "=r"(pair.x), "=r"(pair.y)
               : "r"(address)
               : "memory");
  return pair;
}

__device__ inline void store_shared(std::uint32_t address, float value) {
  asm volatile("st.shared.f32 [%0], %1;" ::"r"(address), "f"(value) : "memory");
}

__device__ inline void store_shared(std::uint32_t address, uint4 words) {
  asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(words.x),
               "r"(words.y), "r"(words.z), "r"(words.w)
               : "memory");
}

__device__ inline void cp_async_commit() { ASM_SINCE(80, "cp.async.commit_group;" :: : "memory"); }

/// Covers this thread's copies only, so a barrier must follow.
template <int kPending>
__device__ void cp_async_wait() {
  ASM_SINCE(80, "cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

/// Four matrices of 8 rows × 16 bytes. Lane i gives the address of row i % 8 of matrix i / 8.
template <bool kTransposed>
__device__ void ldmatrix(std::uint32_t (&words)[4], std::uint32_t row) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row)
                 : "memory");
  }
}

/// The reverse of ldmatrix. Needs 9.0.
template <bool kTransposed = false>
__device__ void stmatrix(std::uint32_t row, std::uint32_t first, std::uint32_t second,
                         std::uint32_t third, std::uint32_t fourth) {
  if constexpr (kTransposed) {
    asm volatile(
        "stmatrix.sync.aligned.x4.m8n8.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
        "r"(first), "r"(second), "r"(third), "r"(fourth)
        : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.x4.m8n8.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
                 "r"(first), "r"(second), "r"(third), "r"(fourth)
                 : "memory");
  }
}

}  // namespace gemmflops::gpu::ptx
