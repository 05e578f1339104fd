// Thread block clusters and their distributed shared memory.
#pragma once

#include <cstdint>

#include "kernels/cuda/ptx/since.cuh"

namespace gemmflops::gpu::ptx {

__device__ inline unsigned cluster_rank() {
  unsigned rank = 0;
  ASM_SINCE(90, "mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// The same place in block `rank` of the cluster.
__device__ inline std::uint32_t address_in_block(std::uint32_t address, unsigned rank) {
  std::uint32_t remote = 0;
  ASM_SINCE(90, "mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
  return remote;
}

/// `address` comes from address_in_block.
__device__ inline uint4 load_from_cluster(std::uint32_t address) {
  uint4 words{};
  ASM_SINCE(90, "ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(words.x), "=r"(words.y),
            "=r"(words.z), "=r"(words.w) : "r"(address) : "memory");
  return words;
}

/// Stores a word in another block of the cluster, as the one arrival at an mbarrier there. Unlike a
/// store and a release, it doesn't wait for the thread's other writes.
__device__ inline void send_to_cluster(std::uint32_t address, unsigned word,
                                       std::uint32_t barrier) {
  constexpr int kNever = 9999;
  ASM_SINCE(
      GEMMFLOPS_CUDA_VERSION >= 12010 ? 90 : kNever,
      "mbarrier.arrive.expect_tx.shared::cluster.b64 _, [%2], 4;\n"
      "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(address),
      "r"(word), "r"(barrier) : "memory");
}

// Every thread of the cluster that has not exited must call these.

/// It orders no memory by itself.
__device__ inline void cluster_arrive() {
  ASM_SINCE(90, "barrier.cluster.arrive.relaxed;" :: : "memory");
}
__device__ inline void cluster_wait() { ASM_SINCE(90, "barrier.cluster.wait;" :: : "memory"); }

/// What each thread wrote to its shared memory before it, all can read after cluster_wait.
__device__ inline void cluster_arrive_after_shared_stores() {
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  // A plain release would wait for global memory too.
  ASM_SINCE(90, "fence.release.sync_restrict::shared::cta.cluster;" :: : "memory");
  cluster_arrive();
#else
  ASM_SINCE(90, "barrier.cluster.arrive.release;" :: : "memory");
#endif
}

}  // namespace gemmflops::gpu::ptx
