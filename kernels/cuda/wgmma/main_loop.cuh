// A consumer warpgroup's main loops: it multiplies one slab of a tile, or in ping-pong two,
// straight from the pipeline's stages. The width and the layouts are immediates of the instruction,
// so each has a loop of its own.
#pragma once

#include "kernels/cuda/persistent/pipeline.cuh"
#include "kernels/cuda/ptx/wgmma.cuh"
#include "kernels/cuda/wgmma/config.cuh"
#include "kernels/cuda/wgmma/warpgroup.cuh"

namespace gemmflops::gpu {

template <class Config>
class MainLoop {
 public:
  using Sums = typename Config::Sums;
  using Slabs = Sums[Config::kSlabs];

  /// `warp` counts the consumers' warps only.
  __device__ MainLoop(const PersistentParameters<Config>& parameters, const void* shared, int warp,
                      unsigned first_rank)
      : parameters_(parameters),
        pipeline_(shared, parameters.plan.shared),
        warp_(warp),
        first_a_(ptx::descriptor_address(pipeline_.a()) + first_row() * kLineBytes / 16),
        first_b_(ptx::descriptor_address(pipeline_.a() + Config::kRows * kLineBytes)),
        first_empty_(first_remote_empty_barrier(first_rank)) {
    // Group 0 gets the first turn.
    if (kTakesTurns && group() == 1) pass_turn();
  }

  /// The group that would have had the next turn takes up its signal, so that no barrier is left
  /// open.
  __device__ void finish(int next = 0) const {
    if (kTakesTurns && group() == next) wait_for_turn();
  }

  /// In ping-pong, every other tile is the other warpgroup's.
  __device__ void skip(int steps) {
#pragma unroll 1
    for (; steps > 0; --steps) pipeline_.advance();
  }

  /// `writer` gets the chance to send the tile before, chunk by chunk. See plan_turns for
  /// `sets_apart`.
  template <class Writer>
  __device__ __forceinline__ void run(Slabs& sums, const Place& tile, int steps, bool sets_apart,
                                      Writer& writer) {
    __builtin_assume(steps > 0);
    plan_turns(steps, sets_apart);
    if (tile.rows <= first_row() || tile.columns <= 0) return stand_by(steps);
    if constexpr (Config::kPromotes) {
      switch_on<1, Config::kMostColumns / kWidthStep + 1>(
          parameters_.plan.columns() / kWidthStep, [&](auto count) __attribute__((always_inline)) {
            constexpr int kWidth = decltype(count)::value * kWidthStep;
            if constexpr (has_width(Config::kArithmetic, kWidth)) {
              multiply_promoted<kWidth>(sums[0], steps);
            } else {
              __builtin_unreachable();
            }
          });
    } else {
      multiply(sums, tile, steps, writer);
    }
  }

 private:
  using Sum = typename Config::Sum;
  static constexpr bool kTakesTurns = Config::kPingPong || Config::kAlternatesSteps;

  // The forms of the native loop: each width with a K-major B, every other width with an MN-major
  // one, and all of those again with an MN-major A.
  static constexpr int kStep = width_step(Config::kArithmetic);
  static constexpr int kWidths = Config::kMostColumns / kStep;
  static constexpr int kFormsOfB = Config::kTakesMnMajor ? kWidths + kWidths / 2 : kWidths;
  static constexpr int kForms = Config::kTakesMnMajor ? 2 * kFormsOfB : kFormsOfB;

  /// At C's edge a narrower instruction does, where it can read the same stage.
  [[nodiscard]] __device__ int form_for(int columns) const {
    int form = (columns - 1) / kStep;
    if constexpr (Config::kTakesMnMajor) {
      const int width = mn_block(parameters_.plan.columns()) == 64 ? round_up(columns, 64)
                                                                   : parameters_.plan.columns();
      if (!parameters_.plan.loads[1].k_major) form = kWidths + width / 32 - 1;
      if (!parameters_.plan.loads[0].k_major) form += kFormsOfB;
    }
    return form;
  }

  /// The warpgroups finish a tile in turn, so that one runs its epilogue while another has the
  /// tensor cores. If all the steps fit the pipeline, one could signal twice before the next has
  /// waited once. So they are only set apart once, by a whole tile, and stay so by themselves.
  __device__ void plan_turns(int steps, bool sets_apart) {
    if constexpr (Config::kPingPong) return;
    const bool is_long = steps > parameters_.plan.shared.stages;
    const bool staggers = !Config::kPromotes && Config::kConsumers > 1 &&
                          (is_long ? parameters_.stagger_steps > 0 : sets_apart);
    yield_at_ = !staggers || group() == 0 ? steps : is_long ? steps - parameters_.stagger_steps : 0;
    hands_over_ = staggers && group() + 1 < Config::kConsumers;
  }

  template <class Writer>
  __device__ __forceinline__ void multiply(Slabs& sums, const Place& tile, int steps,
                                           Writer& writer) {
    const auto pin = [&] {
#pragma unroll
      for (Sums& slab : sums) ptx::pin_registers(slab.values);
    };
    pin();
    const bool has_two_slabs = Config::kPingPong && tile.rows > kWarpgroupRows;
    const int form = form_for(tile.columns) + (has_two_slabs ? kForms : 0);
    switch_on<0, Config::kSlabs * kForms>(form, [&](auto number) __attribute__((always_inline)) {
      constexpr int kForm = decltype(number)::value;
      if constexpr (Config::kTurns) {
        multiply_from_registers<kStep*(kForm + 1)>(sums[0], steps);
      } else {
        multiply_steps<kForm % kForms, kForm / kForms + 1>(sums, steps, writer);
      }
    });
    pin();
  }

  /// One stage's instructions stay in flight while the stage before is released. None is in flight
  /// at the end, where the forms' registers meet: ptxas would serialise them all.
  template <int kForm, int kSlabs, class Writer>
  __device__ __forceinline__ void multiply_steps(Slabs& sums, int steps, Writer& writer) {
    constexpr bool kMnMajorA = kForm >= kFormsOfB;
    constexpr bool kMnMajorB = kForm % kFormsOfB >= kWidths;
    constexpr int kWidth =
        kMnMajorB ? 32 * (kForm % kFormsOfB - kWidths + 1) : kWidthStep * (kForm % kFormsOfB + 1);
    constexpr int kLineOfB = kMnMajorB ? 2 * mn_block(kWidth) : kLineBytes;
    // Spreads the held chunks over the tile, so that none waits for the one before.
    const int pause = steps >= 4 * Config::kHeldChunks + 4 ? 3 : 0;
    std::uint32_t previous = 0;
    int step = 0;
#pragma unroll 1
    do {
      if (Config::kConsumers > 1 && step == yield_at_) wait_for_turn();
      const std::uint32_t a = in_stage(first_a_);
      const std::uint32_t b = in_stage(first_b_);
      pipeline_.wait_until_full();
      ptx::wgmma_fence();
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        const std::uint32_t of_slab = a + slab * kWarpgroupRows * kLineBytes / 16;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          // 16 values of k further is 32 bytes along a line, or 16 lines down.
          ptx::wgmma<Config::kInput, kMnMajorA, kMnMajorB>(
              ptx::Width<kWidth>{}, sums[slab].values,
              ptx::wgmma_descriptor(of_slab + i * (kMnMajorA ? 128 : 2)),
              ptx::wgmma_descriptor<kLineOfB>(b + i * (kMnMajorB ? kLineOfB : 2)),
              step > 0 || i > 0);
        }
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
      release(previous);
      previous = remote_empty_barrier();
      pipeline_.advance();
      // Each copy of this costs build time, so only the widest tile has the one for any chunk.
      if constexpr (Writer::may_hold(kWidth)) {
        if ((step & pause) == pause) writer.template send_one<kWidth == Config::kMostColumns>();
      }
    } while (++step < steps);
    if (hands_over_) pass_turn();
    ptx::wgmma_wait<0>();
    release(previous);
  }

  /// The left operand is MN-major, in blocks of 32 rows with a line for each k. Each half of a step
  /// is read into registers while the half before it is multiplied.
  template <int kWidth>
  __device__ __forceinline__ void multiply_from_registers(Sums& sums, int steps) {
    const auto lane = static_cast<int>(threadIdx.x % 32);
    const int row = Config::first_row(warp_, lane);
    const auto offset_at = [&](int k) {
      return (row / 32 * 32 + k) * kLineBytes + (row % 32 * 4 ^ k * 16);
    };
    const int offsets[2] = {offset_at(lane % 4), offset_at(lane % 4 + 4)};
    uint2 a[4][2];
    const auto read = [&](int half) {
#pragma unroll
      for (int i = 4 * half; i < 4 * half + 4; ++i)
        a[i / 2][i % 2] =
            ptx::load_shared_pair(pipeline_.a() + offsets[i % 2] + i / 2 * 8 * kLineBytes);
    };
    const auto multiply_half = [&](int half, bool add) {
      ptx::wgmma_fence();
#pragma unroll
      for (int i = 2 * half; i < 2 * half + 2; ++i) {
        ptx::wgmma_from_registers(ptx::Width<kWidth>{}, sums.values, a[i],
                                  ptx::wgmma_descriptor(in_stage(first_b_) + 2 * i), add || i > 0);
      }
      ptx::wgmma_commit();
      ptx::wgmma_wait<1>();
    };
    std::uint32_t previous = 0;
    pipeline_.wait_until_full();
    read(0);
#pragma unroll 1
    for (int step = 0;;) {
      if (Config::kConsumers > 1 && step == yield_at_) wait_for_turn();
      multiply_half(0, step > 0);
      release(previous);
      read(1);
      multiply_half(1, true);
      previous = remote_empty_barrier();
      pipeline_.advance();
      if (++step == steps) break;
      pipeline_.wait_until_full();
      read(0);
    }
    if (hands_over_) pass_turn();
    ptx::wgmma_wait<0>();
    release(previous);
  }

  /// While this warpgroup adds, the other one has the tensor cores. That covers only the adding, so
  /// barriers, addresses and scales are dealt with while its own instructions are in flight.
  template <int kWidth>
  __device__ __forceinline__ void multiply_promoted(Sums& sums, int steps) {
    constexpr int kParts = promoted_parts(kWidth);
    constexpr int kPartWidth = kWidth / kParts;
    constexpr int kGroup = scale_group(kWidth);
    Sum part_sums[2][kPartWidth / 4] = {};
    [[maybe_unused]] float factors[2][kWidth / kGroup] = {};
    const auto add_finished = [&](int part) {
      ptx::wgmma_wait<0>();
      ptx::pin_registers(part_sums);
#pragma unroll
      for (int i = 0; i < kPartWidth / 2; ++i) {
        const int j = part * kPartWidth / 4 + i / 2;
        const Sum finished = part_sums[i % 2][i / 2];
        sums.values[i % 2][j] +=
            Config::kBlockScaled ? factors[i % 2][4 * j / kGroup] * finished : finished;
      }
    };
    sums = {};
    std::uint32_t previous = 0;
    ptx::pin_registers(part_sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      const std::uint32_t a = in_stage(first_a_);
      const std::uint32_t b = in_stage(first_b_);
      pipeline_.wait_until_full();
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        add_finished((part + 1) % kParts);
        ptx::pin_registers<kWidth>(sums.values);
        if constexpr (Config::kAlternatesSteps) wait_for_turn();
        ptx::wgmma_fence();
#pragma unroll
        for (int i = 0; i < Config::kProducts; ++i) {
          const int2 quarter = Config::quarters(i);
          ptx::wgmma<Config::kInput, false, false>(
              ptx::Width<kPartWidth>{}, part_sums, ptx::wgmma_descriptor(a + 2 * quarter.x),
              ptx::wgmma_descriptor(b + part * kPartWidth * kLineBytes / 16 + 2 * quarter.y),
              i > 0);
        }
        ptx::wgmma_commit();
        if constexpr (Config::kAlternatesSteps) pass_turn();
        if (part > 0) continue;
        release(previous);
        if constexpr (Config::kBlockScaled) read_factors(factors);
      }
      previous = remote_empty_barrier();
      pipeline_.advance();
    }
    add_finished(kParts - 1);
    // The release speaks for all four warps, and no later instruction shows that they have their
    // scales.
    if constexpr (Config::kBlockScaled) Warpgroup::of(warp_).sync();
    release(previous);
    // Set only now, the unused sums leave their registers to `part_sums`.
#pragma unroll
    for (int i = kWidth / 2; i < Config::kMostColumns / 2; ++i) sums.values[i % 2][i / 2] = 0;
  }

  /// The scale of each of the thread's two rows, times that of each group of columns.
  template <int kGroups>
  __device__ void read_factors(float (&factors)[2][kGroups]) const {
    const std::uint32_t row = pipeline_.scales() + 4 * (warp_ * kWarpRows + threadIdx.x % 32 / 4);
    const float of_rows[2] = {ptx::load_shared(row), ptx::load_shared(row + 4 * 8)};
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      const float of_columns = ptx::load_shared(pipeline_.scales() + 4 * (Config::kRows + group));
      factors[0][group] = of_rows[0] * of_columns;
      factors[1][group] = of_rows[1] * of_columns;
    }
  }

  /// A warpgroup whose rows lie past the edge, or the expert's end, spares the tensor cores and
  /// their power. It only keeps up the protocol, and the pace.
  __device__ void stand_by(int steps) {
    unsigned due = ptx::clock();
#pragma unroll 1
    for (int step = 0; step < steps; ++step, pipeline_.advance()) {
      if (step == yield_at_) wait_for_turn();
      pipeline_.wait_until_full();
      due += parameters_.idle_step_cycles;
      ptx::sleep_until(due);
      // Or else one warp could fall a whole lap behind, and miss a phase.
      Warpgroup::of(warp_).sync();
      release(remote_empty_barrier());
#pragma unroll 1
      for (int part = 0;
           Config::kAlternatesSteps && part < promoted_parts(parameters_.plan.columns()); ++part) {
        wait_for_turn();
        pass_turn();
      }
    }
    if (hands_over_) pass_turn();
  }

  [[nodiscard]] __device__ int group() const { return warp_ / 4; }
  [[nodiscard]] __device__ int first_row() const {
    return Config::kPingPong ? 0 : group() * kWarpgroupRows;
  }

  __device__ void wait_for_turn() const { ptx::wait_for_warpgroup(kTurnBarrier + group()); }
  __device__ void pass_turn() const {
    ptx::signal_warpgroup(kTurnBarrier + (group() + 1 < Config::kConsumers ? group() + 1 : 0));
  }

  [[nodiscard]] __device__ std::uint32_t in_stage(std::uint32_t first) const {
    return first + pipeline_.offset() / 16;
  }

  /// One thread of the warpgroup arrives at each block's `empty` barrier. The others get 0.
  [[nodiscard]] __device__ std::uint32_t first_remote_empty_barrier(unsigned first_rank) const {
    const unsigned block = warp_ % 4;
    const bool arrives = threadIdx.x % 32 == 0 && block < parameters_.plan.multicast_blocks();
    return arrives ? ptx::address_in_block(pipeline_.empty(), first_rank + block) : 0;
  }

  [[nodiscard]] __device__ std::uint32_t remote_empty_barrier() const {
    return first_empty_ == 0 ? 0 : pipeline_.stage_barrier(first_empty_);
  }

  __device__ static void release(std::uint32_t barrier) { ptx::mbarrier_arrive_cluster(barrier); }

  const PersistentParameters<Config>& parameters_;
  Pipeline<Config> pipeline_;
  int warp_;
  /// Of this tile.
  int yield_at_ = 0;
  bool hands_over_ = Config::kPingPong;
  // Of stage 0, worked out once: a small tile's step is short enough for the arithmetic to show.
  std::uint32_t first_a_;
  std::uint32_t first_b_;
  std::uint32_t first_empty_;
};

}  // namespace gemmflops::gpu
