// Hopper's shared-memory barriers, and named barriers. Addresses are in the shared window.
#pragma once

#include <cstdint>

namespace gemmflops::gpu::ptx {

__device__ inline void mbarrier_init(std::uint32_t barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Shows initialised barriers to TMA and, after a cluster barrier, to the other blocks.
__device__ inline void fence_mbarrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void mbarrier_arrive(std::uint32_t barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

/// Arrives, and makes the phase wait for this many bytes of copies as well.
__device__ inline void mbarrier_arrive_expect_tx(std::uint32_t barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

/// `barrier` comes from address_in_block, or is 0 in a thread that doesn't arrive. A branch in
/// place of the predicate would make ptxas take the whole main loop for divergent.
__device__ inline void mbarrier_arrive_cluster(std::uint32_t barrier) {
  asm volatile(
      "{ .reg .pred arrives; setp.ne.u32 arrives, %0, 0;\n"
      "@arrives mbarrier.arrive.shared::cluster.b64 _, [%0]; }" ::"r"(barrier)
      : "memory");
}

/// Returns once the phase with this parity has ended.
__device__ inline void mbarrier_wait(std::uint32_t barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred ended;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
      "@!ended bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

/// Arrives once this thread's earlier cp.async copies have landed.
__device__ inline void mbarrier_arrive_after_cp_async(std::uint32_t barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

template <int kThreads>
__device__ void named_barrier_sync(int number) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "n"(kThreads) : "memory");
}

/// The same, and tells all whether any of them `holds`.
template <int kThreads>
__device__ bool named_barrier_any(int number, bool holds) {
  unsigned any = 0;
  asm volatile(
      "{ .reg .pred own, any; setp.ne.u32 own, %2, 0;\n"
      "bar.red.or.pred any, %1, %3, own; selp.u32 %0, 1, 0, any; }"
      : "=r"(any)
      : "r"(number), "r"(int{holds}), "n"(kThreads)
      : "memory");
  return any != 0;
}

/// One warpgroup waits at the block's barrier `number` until another has signalled it.
__device__ inline void wait_for_warpgroup(int number) {
  asm volatile("bar.sync %0, 256;" ::"r"(number) : "memory");
}

__device__ inline void signal_warpgroup(int number) {
  asm volatile("bar.arrive %0, 256;" ::"r"(number) : "memory");
}

/// The SM's cycles, which wrap.
__device__ inline unsigned clock() {
  unsigned cycles = 0;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
  return cycles;
}

/// Not for more than 65536 cycles: a block that was preempted may go on under another SM's clock.
__device__ inline void sleep_until(unsigned cycles) {
  asm volatile(
      "{ .reg .pred due; .reg .b32 left;\n"
      "again: mov.u32 left, %%clock; sub.u32 left, %0, left; setp.gt.u32 due, left, 65536;\n"
      "@due bra done; nanosleep.u32 64; bra again; done: }" ::"r"(cycles - 1));
}

/// Ends the thread without a jump, which a `return` would need.
__device__ inline void exit_if(bool ends) {
  asm volatile("{ .reg .pred ends; setp.ne.u32 ends, %0, 0; @ends exit; }" ::"r"(int{ends})
               : "memory");
}

/// True in one lane. The whole warp must call it.
__device__ inline bool elect_one() {
  unsigned elected = 0;
  asm volatile("{ .reg .pred chosen; elect.sync _|chosen, 0xffffffff; selp.u32 %0, 1, 0, chosen; }"
               : "=r"(elected));
  return elected != 0;
}

}  // namespace gemmflops::gpu::ptx
