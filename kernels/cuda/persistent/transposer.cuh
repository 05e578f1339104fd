// A warpgroup between the producer and the consumers, which makes K-major tiles of 4-byte values
// MN-major where they lie. Multiply-adds that take their operands along k clash in the register
// banks, and lose a tenth of their rate or more.
//
// Protocol: each warp waits for a stage's `full` barrier, and arrives at its `transposed` one.
#pragma once

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/persistent/pipeline.cuh"
#include "kernels/cuda/persistent/queue.cuh"
#include "kernels/cuda/ptx/indices.cuh"

namespace gemmflops::gpu {

/// From 32 swizzled lines, one for each row, to a plain line for each k. A lane reads its row, and
/// stmatrix deals out the words: neither meets a bank twice.
__device__ inline void transpose_block(std::uint32_t block) {
  const int lane = ptx::lane_index();
  const std::uint32_t row = block + lane * kLineBytes + lane % 8 * 16;
  float4 fours[8];
#pragma unroll
  for (int i = 0; i < 8; ++i) fours[i] = ptx::load_shared_four(row ^ 16 * i);
  __syncwarp();
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const auto words = copy_bits<uint4>(fours[i]);
    ptx::stmatrix(block + 4 * i * kLineBytes + 16 * lane, words.x, words.y, words.z, words.w);
  }
}

/// Its four warps lie on the SM's four schedulers, so they take equal shares of the issue slots.
template <class Config>
__device__ void transpose_stages(const PersistentParameters<Config>& parameters,
                                 Pipeline<Config> pipeline, QueuedWalk<Config> walk, Work work,
                                 int warp) {
  const PersistentPlan& plan = parameters.plan;
  if (!plan.has_k_major_operand()) return;
  for (; work.steps > 0; work = walk.next_work()) {
    const int of_a = plan.loads[0].k_major ? ceil_div(work.tile.rows, 32) : 0;
    const int blocks = of_a + (plan.loads[1].k_major ? ceil_div(work.tile.columns, 32) : 0);
#pragma unroll 1
    for (int left = work.steps; left > 0; --left, pipeline.advance()) {
      pipeline.wait_until_full();
#pragma unroll 1
      for (int block = warp; block < blocks; block += 4) {
        const int row = 32 * block + (block < of_a ? 0 : plan.rows() - 32 * of_a);
        transpose_block(pipeline.a() + row * kLineBytes);
      }
      // TMA will write here again.
      ptx::fence_proxy_async();
      __syncwarp();
      if (ptx::elect_one()) ptx::mbarrier_arrive(pipeline.transposed());
    }
    if (work.more_follow == 0) break;
  }
}

}  // namespace gemmflops::gpu
