// The epilogue of every GPU kernel of ours: what becomes of a thread's accumulators once the main
// loop has ended. The check has its own, so that it shares no mistake with this one.
#pragma once

#include "kernels/cuda/common/output.hpp"
#include "kernels/cuda/common/types.cuh"

namespace gemmflops::gpu {

/// A thread's rows of C, or its columns: `kHowMany` in runs of `kNeighbours`, which start `kStep`
/// apart.
template <int kHowMany, int kNeighbours = 1, int kStep = 0>
struct Spacing {
  static constexpr int kCount = kHowMany;
  static constexpr int kRun = kNeighbours;
  __device__ static constexpr int at(int i) { return i / kRun * kStep + i % kRun; }
};

template <class Sum, class Down, class Across>
struct Accumulators {
  Sum values[Down::kCount][Across::kCount];
};

/// Where in C a thread's first accumulator belongs, and how many rows and columns C has from there.
struct Place {
  __device__ Place(const MatrixDesc& c, Index of_matrix, Index top, Index left)
      : matrix(of_matrix),
        row(top),
        column(left),
        rows(static_cast<int>(c.side - top)),
        columns(static_cast<int>(c.depth - left)) {}

  Index matrix;
  Index row;
  Index column;
  int rows;
  int columns;
};

/// `Element` is the dtype's output type. Split-K's partial sums are stored as `Sum`.
template <class Sum, class Element>
struct Epilogue : Output {
  explicit Epilogue(const Output& output)
      : Output(output),
        alpha(static_cast<Sum>(output.product_factor)),
        beta(static_cast<Sum>(output.c0_factor)) {}

  Sum alpha;
  Sum beta;

  /// Calls `visit` with a value of the type that is stored.
  template <class Visit>
  __device__ void with_stored_type(const Visit& visit) const {
    if constexpr (sizeof(Element) < sizeof(Sum)) {
      if (desc.scalar != Scalar::kF32) return visit(Element{});
    }
    visit(Sum{});
  }

  [[nodiscard]] __device__ Index index_of(const Place& place, int rows_down) const {
    return (place.matrix * desc.side + place.row + rows_down) * desc.stride + place.column;
  }

  /// Turns the sums into alpha·sums + beta·C0.
  template <class Down, class Across>
  __device__ void apply(Accumulators<Sum, Down, Across>& sums, const Place& place) const {
    if (alpha != 1) {
#pragma unroll
      for (int i = 0; i < Down::kCount * Across::kCount; ++i)
        sums.values[i / Across::kCount][i % Across::kCount] *= alpha;
    }
    if (c0 == nullptr) return;
#pragma unroll
    for (int i = 0; i < Down::kCount; ++i) {
      const Element* row = static_cast<const Element*>(c0) + index_of(place, Down::at(i));
      const int columns = Down::at(i) < place.rows ? place.columns : 0;
#pragma unroll
      for (int j = 0; j < Across::kCount; ++j) {
        if (Across::at(j) < columns)
          sums.values[i][j] += beta * static_cast<Sum>(row[Across::at(j)]);
      }
    }
  }

  /// Applies itself, converts and stores: a whole run at once where C's rows are aligned for it.
  template <class Down, class Across>
  __device__ void write(Accumulators<Sum, Down, Across>& sums, const Place& place) const {
    apply(sums, place);
    with_stored_type([&](auto stored) {
      using Run = Pack<decltype(stored), Across::kRun>;
      const bool whole_runs = (desc.stride | desc.depth) % Across::kRun == 0;
#pragma unroll
      for (int i = 0; i < Down::kCount; ++i) {
        auto* row = static_cast<decltype(stored)*>(c) + index_of(place, Down::at(i));
#pragma unroll
        for (int j = 0; j < Across::kCount; j += Across::kRun) {
          if (Down::at(i) >= place.rows || Across::at(j) >= place.columns) continue;
          Run run;
#pragma unroll
          for (int lane = 0; lane < Across::kRun; ++lane) {
            run.lanes[lane] = static_cast<decltype(stored)>(sums.values[i][j + lane]);
            if (!whole_runs && Across::at(j + lane) < place.columns)
              row[Across::at(j + lane)] = run.lanes[lane];
          }
          if (whole_runs) *reinterpret_cast<Run*>(row + Across::at(j)) = run;
        }
      }
    });
  }

  /// For a kernel whose threads hold one sum at a time.
  __device__ void write(Sum sum, Index matrix, Index row, Index column) const {
    Accumulators<Sum, Spacing<1>, Spacing<1>> one{{{sum}}};
    write(one, {desc, matrix, row, column});
  }
};

template <class Types>
using EpilogueOf = Epilogue<typename Types::Sum, typename Types::Output>;

}  // namespace gemmflops::gpu
