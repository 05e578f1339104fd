// The inner loop of the kernels that multiply without tensor cores.
#pragma once

namespace gemmflops::gpu {

// A warp's lanes form a 4×8 grid, so most of them read what a neighbour reads.
inline constexpr int kLanesDown = 4;
inline constexpr int kLanesAcross = 8;

/// Down and across. In this zigzag, adjacent lanes share a pack of B and lanes two apart share one
/// of A. Shared memory serves such a warp in half the cycles.
__device__ inline int2 place_of_lane(int lane) {
  return {lane / 16 * 2 + lane % 2, lane / 2 % kLanesAcross};
}

/// Back and forth, so that each multiply-add reuses an operand of the one before. One that doesn't
/// reads three registers from two banks, which takes an extra cycle.
template <class Sums, class T, int kRows, int kColumns>
__device__ void add_outer_product(Sums& sums, const T (&a)[kRows], const T (&b)[kColumns]) {
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int step = 0; step < kColumns; ++step) {
      const int j = i % 2 == 0 ? step : kColumns - 1 - step;
      sums.values[i][j] += a[i] * b[j];
    }
  }
}

/// Wide stores would tie the accumulators to aligned registers, whose banks clash in the main loop.
/// An addition that ptxas can't drop gives the epilogue copies.
template <class Sums>
__device__ void untie_from_epilogue(Sums& sums) {
#pragma unroll
  for (auto& row : sums.values) {
#pragma unroll
    for (auto& sum : row) sum += 0;
  }
}

}  // namespace gemmflops::gpu
