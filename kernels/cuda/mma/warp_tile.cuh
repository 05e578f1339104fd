// One warp's part of the mma kernel's tile: its fragments, and its sums.
#pragma once

#include "kernels/cuda/common/accumulators.cuh"
#include "kernels/cuda/common/output.hpp"
#include "kernels/cuda/ptx/mma.cuh"

namespace gemmflops::gpu {

template <class Config>
class WarpTile {
 public:
  static constexpr int kDown = Config::kWarpRows / 16;
  static constexpr int kAcross = Config::kWarpColumns / 8;
  using Word = typename Config::Word;
  using Sums =
      Accumulators<typename Config::Sum, Spacing<2 * kDown, 1, 8>, Spacing<2 * kAcross, 2, 8>>;

  /// What a lane holds of 16 rows, or columns.
  using Fragment = Word[Config::kWords];

  Sums sums{};

  /// `own` is the place of the thread's first sum. A step is one scale block, and the warp's
  /// columns lie in one.
  __device__ void begin_step(const BlockScales& scales, const Place& own, int step) {
    if constexpr (Config::kPromotes) {
      of_step_ = {};
      const Index depth = Index{step} * kScaleBlock;
      const bool scaled = scales.a != nullptr && own.columns > 0;
      const float* of_rows = scales.a + scales.a_desc.index(own.matrix, own.row, depth);
      column_scale_ = scaled ? scales.b[scales.b_desc.index(own.b_matrix, own.column, depth)] : 1;
#pragma unroll
      for (int i = 0; i < 2 * kDown; ++i)
        row_scales_[i] = scaled && Sums::Down::at(i) < own.rows ? of_rows[Sums::Down::at(i)] : 1;
    }
  }

  __device__ void add_product(const Fragment (&a)[kDown], const Fragment& strip, int across) {
    auto& values = (Config::kPromotes ? of_step_ : sums).values;
#pragma unroll
    for (int j = 2 * across; j < 2 * across + 2; ++j) {
      // B was read 16 columns at a time, and the instruction takes 8.
      Word b[Config::kWords / 2];
#pragma unroll
      for (int i = 0; i < Config::kWords / 2; ++i) b[i] = strip[j % 2 * Config::kWords / 2 + i];
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        auto* upper = &values[2 * i][2 * j];
        auto* lower = &values[2 * i + 1][2 * j];
        if constexpr (Config::kTuring) {
          ptx::turing_mma<Config::kInput>(upper, lower, a[i], b);
        } else if constexpr (kWidens) {
          ptx::widened_mma<Config::kInput>(upper, lower, a[i], b);
        } else {
          ptx::mma<Config::kInput>(upper, lower, a[i], b);
        }
      }
    }
  }

  __device__ void end_step() {
    if constexpr (Config::kPromotes) {
#pragma unroll
      for (int i = 0; i < 2 * kDown; ++i) {
#pragma unroll
        for (int j = 0; j < 2 * kAcross; ++j)
          sums.values[i][j] += row_scales_[i] * column_scale_ * of_step_.values[i][j];
      }
    }
  }

 private:
  /// From 9.0 to 11.0, ptxas emulates fp8's instruction, with more registers than a large tile has.
  static constexpr bool kWidens =
      Config::kInputB == Scalar::kE4m3 && kDown > 2 && GEMMFLOPS_ARCH >= 90 && GEMMFLOPS_ARCH < 120;

  // Only for promoting.
  Sums of_step_{};
  float row_scales_[2 * kDown] = {};
  float column_scale_ = 1;
};

}  // namespace gemmflops::gpu
