// TMA, Hopper's tensor memory accelerator. One thread issues a copy of a whole box.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "kernels/cuda/ptx/box.hpp"

namespace gemmflops::gpu::ptx {

__device__ inline void prefetch_tensormap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// What lies outside the matrix arrives as zeros. The barrier counts the whole box.
__device__ inline void tma_load(std::uint32_t target, const CUtensorMap& map, BoxCorner corner,
                                std::uint32_t barrier, Eviction eviction) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(target),
      "l"(&map), "r"(corner.along), "r"(corner.line), "r"(corner.matrix), "r"(barrier),
      "l"(static_cast<std::uint64_t>(eviction))
      : "memory");
}

/// The same, to the same addresses in each block of the cluster whose bit is set in `ranks`.
__device__ inline void tma_multicast(std::uint32_t target, const CUtensorMap& map, BoxCorner corner,
                                     std::uint32_t barrier, std::uint16_t ranks,
                                     Eviction eviction) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(target),
      "l"(&map), "r"(corner.along), "r"(corner.line), "r"(corner.matrix), "r"(barrier), "h"(ranks),
      "l"(static_cast<std::uint64_t>(eviction))
      : "memory");
}

/// Brings a box into L2 only. A later write to its lines is still seen.
__device__ inline void tma_prefetch(const CUtensorMap& map, BoxCorner corner, Eviction eviction) {
  asm volatile(
      "cp.async.bulk.prefetch.tensor.3d.L2.global.L2::cache_hint [%0, {%1, %2, %3}], %4;" ::"l"(
          &map),
      "r"(corner.along), "r"(corner.line), "r"(corner.matrix),
      "l"(static_cast<std::uint64_t>(eviction))
      : "memory");
}

/// What lies outside the matrix is dropped.
__device__ inline void tma_store(const CUtensorMap& map, BoxCorner corner, std::uint32_t source,
                                 Eviction eviction) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%1, %2, %3}], "
      "[%4], %5;" ::"l"(&map),
      "r"(corner.along), "r"(corner.line), "r"(corner.matrix), "r"(source),
      "l"(static_cast<std::uint64_t>(eviction))
      : "memory");
}

__device__ inline void tma_store_commit() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/// Returns when all but this thread's latest `kPending` groups of stores have read their source.
template <int kPending>
__device__ void tma_store_wait_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

/// Each thread calls it between writing shared memory and the barrier before a tma_store of it.
__device__ inline void fence_proxy_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace gemmflops::gpu::ptx
