#pragma once

#include "kernels/cuda/persistent/layout.hpp"
#include "kernels/cuda/ptx/barrier.cuh"
#include "kernels/cuda/ptx/shared.cuh"

namespace gemmflops::gpu {

/// A position in the circular pipeline of stages, which runs on from tile to tile. A stage's `full`
/// barrier counts the bytes that arrive; its `empty` barrier counts the consumers of all the blocks
/// that multicast to each other, since each block's producer also writes into the others' stages.
template <class Config>
class Pipeline {
 public:
  /// The whole warp calls it. The shuffle keeps ptxas from working the address out at every step.
  __device__ Pipeline(const void* shared, const SharedLayout& layout)
      : layout_(layout), base_(__shfl_sync(~0U, ptx::shared_address(shared), 0)) {}

  /// Before the cluster synchronises: the barriers of every `stride`th stage, from `first` on.
  __device__ static void initialise(const void* shared, const SharedLayout& layout,
                                    unsigned multicast_blocks, int first, int stride) {
#pragma unroll 1
    for (int stage = first; stage < layout.stages; stage += stride) {
      const std::uint32_t full = ptx::shared_address(shared) + layout.barriers_offset + 8 * stage;
      // The loaders of A and of B arrive, and so does each lane of the warp that loads block
      // scales.
      ptx::mbarrier_init(full, Config::kBlockScaled ? 34 : 2);
      ptx::mbarrier_init(full + SharedLayout::kBarrierRowBytes,
                         Config::kStageReaders * multicast_blocks);
      if (Config::kTransposes) ptx::mbarrier_init(full - SharedLayout::kBarrierRowBytes, 4);
    }
    ptx::fence_mbarrier_init();
  }

  /// From the first stage to this one.
  [[nodiscard]] __device__ unsigned offset() const { return stage_ * layout_.stage_bytes; }
  [[nodiscard]] __device__ std::uint32_t a() const {
    return base_ + staging_bytes(Config::kConsumers) + offset();
  }
  [[nodiscard]] __device__ std::uint32_t scales() const {
    return base_ + layout_.scales_offset + stage_ * stage_scale_bytes(Config::kRows);
  }
  [[nodiscard]] __device__ std::uint32_t full() const {
    return stage_barrier(base_ + layout_.barriers_offset);
  }
  [[nodiscard]] __device__ std::uint32_t empty() const {
    return full() + SharedLayout::kBarrierRowBytes;
  }
  [[nodiscard]] __device__ std::uint32_t transposed() const {
    return full() - SharedLayout::kBarrierRowBytes;
  }
  /// This stage's, in the row of barriers that starts at `first`.
  [[nodiscard]] __device__ std::uint32_t stage_barrier(std::uint32_t first) const {
    return first + 8 * stage_;
  }

  __device__ void wait_until_full() const { ptx::mbarrier_wait(full(), phase_); }
  /// If the stage `is_transposed`, that comes after it is full.
  __device__ void wait_until_ready(bool is_transposed) const {
    ptx::mbarrier_wait(is_transposed ? transposed() : full(), phase_);
  }
  /// The opposite parity lets the first lap through at once.
  __device__ void wait_until_empty() const { ptx::mbarrier_wait(empty(), phase_ ^ 1); }

  __device__ void advance() {
    if (++stage_ == static_cast<unsigned>(layout_.stages)) {
      stage_ = 0;
      phase_ ^= 1;
    }
  }

 private:
  const SharedLayout& layout_;
  std::uint32_t base_;
  unsigned stage_ = 0;
  unsigned phase_ = 0;
};

}  // namespace gemmflops::gpu
