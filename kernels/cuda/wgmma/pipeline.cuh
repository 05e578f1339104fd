#pragma once

#include "kernels/cuda/ptx/barrier.cuh"
#include "kernels/cuda/ptx/shared.cuh"

namespace gemmflops::gpu {

/// A position in the circular pipeline of stages, which runs on from tile to tile. A stage's `full`
/// barrier counts the bytes that arrive; its `empty` barrier counts the consumers of the whole
/// cluster, since each block's producer also writes into the other's stage.
template <class Config>
class Pipeline {
 public:
  using Shared = typename Config::Shared;

  /// The whole warp calls it. The shuffle keeps ptxas from working the address out at every step.
  __device__ explicit Pipeline(Shared& shared)
      : base_(__shfl_sync(~0U, ptx::shared_address(&shared), 0)) {}

  /// One thread calls it, before the cluster synchronises.
  __device__ static void initialise(Shared& shared, unsigned cluster_blocks) {
    for (int stage = 0; stage < Config::kStages; ++stage) {
      ptx::mbarrier_init(ptx::shared_address(&shared.full[stage]), 1);
      ptx::mbarrier_init(ptx::shared_address(&shared.empty[stage]),
                         Config::kConsumers * cluster_blocks);
    }
    ptx::fence_mbarrier_init();
  }

  [[nodiscard]] __device__ unsigned stage() const { return stage_; }
  [[nodiscard]] __device__ std::uint32_t a() const { return base_ + stage_ * Config::kStageBytes; }
  [[nodiscard]] __device__ std::uint32_t b() const { return a() + Config::kBytesA; }
  [[nodiscard]] __device__ std::uint32_t full() const {
    return stage_barrier(base_ + offsetof(Shared, full));
  }
  [[nodiscard]] __device__ std::uint32_t empty() const {
    return stage_barrier(base_ + offsetof(Shared, empty));
  }
  /// This stage's, in the row of barriers that starts at `first`.
  [[nodiscard]] __device__ std::uint32_t stage_barrier(std::uint32_t first) const {
    return first + 8 * stage_;
  }

  __device__ void wait_until_full() const { ptx::mbarrier_wait(full(), phase_); }
  /// The opposite parity lets the first lap through at once.
  __device__ void wait_until_empty() const { ptx::mbarrier_wait(empty(), phase_ ^ 1); }

  __device__ void advance() {
    if (++stage_ == Config::kStages) {
      stage_ = 0;
      phase_ ^= 1;
    }
  }

 private:
  std::uint32_t base_;
  unsigned stage_ = 0;
  unsigned phase_ = 0;
};

}  // namespace gemmflops::gpu
