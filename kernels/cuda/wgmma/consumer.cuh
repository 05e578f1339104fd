// A consumer warpgroup: it multiplies 64 rows of each tile, straight from the pipeline's stages.
#pragma once

#include "kernels/cuda/ptx/wgmma.cuh"
#include "kernels/cuda/wgmma/pipeline.cuh"
#include "kernels/cuda/wgmma/walk.cuh"
#include "kernels/cuda/wgmma/writer.cuh"

namespace gemmflops::gpu {

template <class Config>
class Consumer {
 public:
  using Parameters = WgmmaParameters<Config>;
  using Sum = typename Config::Sum;

  /// `warp` counts the consumers' warps only.
  __device__ Consumer(const Parameters& parameters, typename Config::Shared& shared, int warp)
      : parameters_(parameters),
        pipeline_(shared),
        writer_(parameters, shared.staging[warp][0]),
        warp_(warp),
        first_a_(ptx::descriptor_address(pipeline_.a()) +
                 warp / 4 * kWarpgroupRows * kLineBytes / 16),
        first_b_(ptx::descriptor_address(pipeline_.b())),
        first_empty_(first_remote_empty_barrier()) {}

  __device__ void run(TileWalk<Config> walk) {
    // Group 0 gets the first turn, and takes up the last signal so that no barrier is left open.
    if (Config::kPingPong && group() == 1) pass_turn();
    for (; !walk.done(); walk.advance()) {
      multiply_in_layout(walk.piece().steps);
      writer_.accept(
          sums_,
          {walk.left(), walk.top() + warp_ * kWarpRows, static_cast<int>(walk.piece().matrix)},
          walk.piece().split, walk.stream_k_tile() * 4 * Config::kConsumers + warp_);
    }
    if (Config::kPingPong && group() == 0) wait_for_turn();
    writer_.finish();
  }

 private:
  // The layout is an immediate of the instruction, so each has a loop of its own.
  __device__ void multiply_in_layout(int steps) {
    if constexpr (Config::kPromotes) {
      multiply_promoted(steps);
    } else if constexpr (!Config::kTakesMnMajor) {
      multiply<false, false>(steps);
    } else if (parameters_.a_is_k_major) {
      parameters_.b_is_k_major ? multiply<false, false>(steps) : multiply<false, true>(steps);
    } else {
      parameters_.b_is_k_major ? multiply<true, false>(steps) : multiply<true, true>(steps);
    }
  }

  /// One stage's instructions stay in flight while the stage before is released. The warpgroups
  /// finish a tile in turn, so that one writes its rows out while another has the tensor cores.
  template <bool kMnMajorA, bool kMnMajorB>
  __device__ void multiply(int steps) {
    constexpr int kLineOfB = kMnMajorB ? 2 * mn_block(Config::kColumns) : kLineBytes;
    // Over fewer steps a warpgroup could signal twice before the next one has waited once.
    const bool takes_turns = Config::kStaggerSteps > 0 && steps > Config::kStages;
    const int yield_at = takes_turns && group() > 0 ? steps - Config::kStaggerSteps : steps;
    std::uint32_t previous = 0;
    __builtin_assume(steps > 0);
    ptx::pin_registers(sums_.values);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const std::uint32_t a = place_of(first_a_);
      const std::uint32_t b = place_of(first_b_);
      if (Config::kStaggerSteps > 0 && step == yield_at) wait_for_turn();
      pipeline_.wait_until_full();
      ptx::wgmma_fence();
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        // 16 values of k further is 32 bytes along a line, or 16 lines down.
        ptx::wgmma<Config::kInput, kMnMajorA, kMnMajorB>(
            sums_.values, ptx::wgmma_descriptor(a + i * (kMnMajorA ? 128 : 2)),
            ptx::wgmma_descriptor<kLineOfB>(b + i * (kMnMajorB ? kLineOfB : 2)), step > 0 || i > 0);
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      release(previous);
      previous = remote_empty_barrier();
      pipeline_.advance();
      pace_writer(step, steps);
    }
    if (takes_turns && group() + 1 < Config::kConsumers) pass_turn();
    ptx::wgmma_wait<0>();
    ptx::pin_registers(sums_.values);
    release(previous);
  }

  /// While this warpgroup adds, the other one has the tensor cores. That covers only the adding, so
  /// the barriers and addresses are dealt with while its own instructions are in flight.
  __device__ void multiply_promoted(int steps) {
    constexpr int kPartSums = Config::kSums / Config::kParts;
    Sum part_sums[2][kPartSums / 2] = {};
    const auto add_finished = [&](int part) {
      ptx::wgmma_wait<0>();
      ptx::pin_registers(part_sums);
#pragma unroll
      for (int i = 0; i < kPartSums; ++i)
        sums_.values[i % 2][(part * kPartSums + i) / 2] += part_sums[i % 2][i / 2];
    };
    sums_ = {};
    std::uint32_t previous = 0;
    __builtin_assume(steps > 0);
    ptx::pin_registers(part_sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const std::uint32_t a = place_of(first_a_);
      const std::uint32_t b = place_of(first_b_);
      pipeline_.wait_until_full();
#pragma unroll
      for (int part = 0; part < Config::kParts; ++part) {
        add_finished((part + 1) % Config::kParts);
        ptx::pin_registers(sums_.values);
        if constexpr (Config::kPingPong) wait_for_turn();
        ptx::wgmma_fence();
#pragma unroll
        for (int i = 0; i < Config::kProducts; ++i) {
          const int2 quarter = Config::quarters(i);
          ptx::wgmma<Config::kInput, false, false>(
              part_sums, ptx::wgmma_descriptor(a + 2 * quarter.x),
              ptx::wgmma_descriptor(b + part * 2 * kPartSums * kLineBytes / 16 + 2 * quarter.y),
              i > 0);
        }
        ptx::wgmma_commit();
        if constexpr (Config::kPingPong) pass_turn();
        if (part == 0) release(previous);
      }
      previous = remote_empty_barrier();
      pipeline_.advance();
      pace_writer(step, steps);
    }
    add_finished(Config::kParts - 1);
    release(previous);
  }

  [[nodiscard]] __device__ int group() const { return warp_ / 4; }

  // Barrier 0 is __syncthreads's.
  __device__ void wait_for_turn() const { ptx::wait_for_warpgroup(1 + group()); }
  __device__ void pass_turn() const {
    ptx::signal_warpgroup(group() + 1 < Config::kConsumers ? 2 + group() : 1);
  }

  [[nodiscard]] __device__ std::uint32_t place_of(std::uint32_t first) const {
    return first + pipeline_.stage() * (Config::kStageBytes / 16);
  }

  /// One thread of the warpgroup arrives at each block's `empty` barrier. The others get 0.
  [[nodiscard]] __device__ std::uint32_t first_remote_empty_barrier() const {
    const unsigned rank = warp_ % 4;
    const bool tells = threadIdx.x % 32 == 0 && rank < parameters_.cluster_blocks();
    return tells ? ptx::address_in_block(pipeline_.empty(), rank) : 0;
  }

  [[nodiscard]] __device__ std::uint32_t remote_empty_barrier() const {
    return first_empty_ == 0 ? 0 : pipeline_.stage_barrier(first_empty_);
  }

  __device__ static void release(std::uint32_t barrier) {
    if (barrier != 0) ptx::mbarrier_arrive_cluster(barrier);
  }

  /// Spreads the held chunks over the tile, so that none waits for the one before.
  __device__ void pace_writer(int step, int steps) {
    const int interval = steps >= 4 * Config::kHeldChunks + 4 ? 4 : 1;
    if ((step & (interval - 1)) == interval - 1) writer_.send_one();
  }

  const Parameters& parameters_;
  Pipeline<Config> pipeline_;
  TileWriter<Config> writer_;
  int warp_;
  // Of stage 0, worked out once: a small tile's step is short enough for the arithmetic to show.
  std::uint32_t first_a_;
  std::uint32_t first_b_;
  std::uint32_t first_empty_;
  typename Config::Sums sums_{};
};

}  // namespace gemmflops::gpu
