#pragma once

#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

/// A thread's rows of C, or its columns: `kHowMany` in runs of `kNeighbours`, which start `kStep`
/// apart.
template <int kHowMany, int kNeighbours = 1, int kStep = 0>
struct Spacing {
  static constexpr int kCount = kHowMany;
  static constexpr int kRun = kNeighbours;
  __device__ static constexpr int at(int i) { return i / kRun * kStep + i % kRun; }
};

/// A thread's sums. The Place that goes with them is that of the first.
template <class SumType, class DownSpacing, class AcrossSpacing>
struct Accumulators {
  using Sum = SumType;
  using Down = DownSpacing;
  using Across = AcrossSpacing;

  Sum values[Down::kCount][Across::kCount];

  [[nodiscard]] __device__ Accumulators<Sum, Across, Down> transposed(Sum factor = 1) const {
    Accumulators<Sum, Across, Down> turned;
#pragma unroll
    for (int i = 0; i < Down::kCount; ++i) {
#pragma unroll
      for (int j = 0; j < Across::kCount; ++j) turned.values[j][i] = factor * values[i][j];
    }
    return turned;
  }

  /// Calls `visit` with the index of each of the thread's columns. It leaves off soon after the
  /// last that exists, which spares a narrow tile the rest, but not so soon that loads can't be
  /// batched.
  template <class Visit>
  __device__ static void for_each_column(const Place& place, const Visit& visit) {
#pragma unroll
    for (int j = 0; j < Across::kCount; ++j) {
      if (j > 0 && j % 16 == 0 && Across::at(j) >= place.columns) break;
      visit(j);
    }
  }

  /// The same for each sum, with its two indices.
  template <class Visit>
  __device__ void for_each(const Place& place, const Visit& visit) {
    for_each_column(place, [&](int j) {
#pragma unroll
      for (int i = 0; i < Down::kCount; ++i) visit(values[i][j], i, j);
    });
  }

  /// Replaces each sum by `change` of it, for a function that is too long to unroll. Registers
  /// can't be indexed, so the sums move past it `kAtOnce` at a time.
  template <int kAtOnce, class Change>
  __device__ void change_in_turns(const Change& change) {
    constexpr int kAll = Down::kCount * Across::kCount;
    constexpr int kTurn = kAll < kAtOnce ? kAll : kAtOnce;
    static_assert(kAll % kTurn == 0);
    const auto at = [&](int i) -> Sum& { return values[i / Across::kCount][i % Across::kCount]; };
#pragma unroll 1
    for (int turn = 0; turn < kAll / kTurn; ++turn) {
      Sum changed[kTurn];
#pragma unroll
      for (int i = 0; i < kTurn; ++i) changed[i] = change(at(i));
#pragma unroll
      for (int i = 0; i < kAll; ++i)
        at(i) = i + kTurn < kAll ? at(i + kTurn) : changed[i + kTurn - kAll];
    }
  }
};

}  // namespace gemmflops::gpu
