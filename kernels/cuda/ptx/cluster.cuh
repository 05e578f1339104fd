// Thread block clusters and their distributed shared memory. They need compute capability 9.0, and
// trap in code that was compiled for less.
#pragma once

#include <cstdint>

#if __CUDA_ARCH__ >= 900
#define CLUSTER_ASM(...) asm volatile(__VA_ARGS__)
#else
#define CLUSTER_ASM(...) __trap()
#endif

namespace gemmflops::gpu::ptx {

__device__ inline unsigned cluster_rank() {
  unsigned rank = 0;
  CLUSTER_ASM("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// The same place in block `rank` of the cluster.
__device__ inline std::uint32_t address_in_block([[maybe_unused]] std::uint32_t address,
                                                 [[maybe_unused]] unsigned rank) {
  std::uint32_t remote = 0;
  CLUSTER_ASM("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
  return remote;
}

/// `address` comes from address_in_block.
__device__ inline uint4 load_from_cluster([[maybe_unused]] std::uint32_t address) {
  uint4 words{};
  CLUSTER_ASM("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(words.x), "=r"(words.y),
              "=r"(words.z), "=r"(words.w) : "r"(address) : "memory");
  return words;
}

// Every thread of the cluster that has not exited must call these.

/// It orders no memory by itself.
__device__ inline void cluster_arrive() {
  CLUSTER_ASM("barrier.cluster.arrive.relaxed;" :: : "memory");
}
__device__ inline void cluster_wait() { CLUSTER_ASM("barrier.cluster.wait;" :: : "memory"); }

/// What each thread wrote to its shared memory before it, all can read after it.
__device__ inline void cluster_sync_shared() {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  // A plain release would wait for global memory too.
  CLUSTER_ASM("fence.release.sync_restrict::shared::cta.cluster;" :: : "memory");
  cluster_arrive();
#else
  CLUSTER_ASM("barrier.cluster.arrive.release;" :: : "memory");
#endif
  cluster_wait();
}

}  // namespace gemmflops::gpu::ptx

#undef CLUSTER_ASM
