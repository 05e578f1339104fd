// The mma kernel is compiled for each of these tiles, and its rule chooses among them.
#pragma once

#include <array>

#include "kernels/cuda/tiling/cluster_sum.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// The first compute capability that has the dtype's instruction in its present shape, and
/// cp.async. ptxas knows fp8's from CUDA 12.4.
constexpr int first_mma_capability(Scalar input) {
  constexpr int kNone = 9999;
  if (input != Scalar::kE4m3 && input != Scalar::kE5m2) return 80;
  return GEMMFLOPS_CUDA_VERSION / 10 > 0 && GEMMFLOPS_CUDA_VERSION < 12040 ? kNone : 89;
}

/// Turing's form is compiled up to Hopper, so that it can be tested there.
inline constexpr int kLastTuringCapability = 90;

/// Block scales can only be applied outside the tensor core, so with them fp8-fast promotes too.
constexpr Dtype mma_dtype(const Problem& problem) {
  return problem.dtype == Dtype::kFp8Fast && problem.scale == Scale::kBlock ? Dtype::kFp8
                                                                            : problem.dtype;
}

struct MmaTile {
  Dtype dtype;
  int rows, columns;
  int warp_rows, warp_columns;
  int stages;
  /// The compiler must leave registers for this many on an SM.
  int blocks_per_sm;

  [[nodiscard]] constexpr int depth() const {
    return 128 / static_cast<int>(size_of(describe(dtype).input));
  }
  /// Ada's fp8 sums keep 13 bits, so each step starts them afresh, and adds them in fp32.
  [[nodiscard]] constexpr bool promotes() const {
    return is_fp8(dtype) && dtype != Dtype::kFp8Fast;
  }
  [[nodiscard]] constexpr int threads() const {
    return 32 * (columns / warp_columns) * (rows / warp_rows);
  }
  [[nodiscard]] constexpr int shared_bytes() const { return stages * (rows + columns) * 128; }
  /// Blackwell's code for the largest fp64 tiles would spill, and its fp64 rate doesn't need them.
  [[nodiscard]] constexpr bool is_compiled_for(int capability) const {
    return shared_bytes() <= shared_bytes_per_sm(capability) &&
           (dtype != Dtype::kFp64 || warp_rows < 64 || capability < 100);
  }
  /// The narrower types have wgmma for their long products.
  [[nodiscard]] constexpr bool has_stream_k() const {
    return dtype == Dtype::kFp64 && blocks_per_sm == 1;
  }
  [[nodiscard]] constexpr bool sums_in_cluster() const {
    return cluster_sum_bytes(rows, columns, size_of(describe(dtype).sum)) <= shared_bytes();
  }
};

/// A warp of 64×64 reads a third less of shared memory than two of 64×32, which is the limit where
/// tensor cores are fastest. Only those cards have room for 128×256.
inline constexpr auto kMmaTiles = std::to_array<MmaTile>({
    {Dtype::kFp64, 128, 128, 64, 32, 3, 1},    {Dtype::kFp64, 128, 64, 64, 32, 4, 2},
    {Dtype::kFp64, 64, 64, 32, 32, 4, 3},      {Dtype::kFp64, 32, 64, 16, 32, 4, 4},
    {Dtype::kFp64, 32, 32, 16, 32, 4, 6},      {Dtype::kFp64, 16, 128, 16, 32, 4, 3},
    {Dtype::kTf32, 128, 256, 64, 64, 3, 1},    {Dtype::kTf32, 128, 128, 64, 32, 3, 1},
    {Dtype::kTf32, 64, 128, 64, 32, 4, 2},     {Dtype::kTf32, 128, 64, 64, 32, 4, 2},
    {Dtype::kTf32, 32, 64, 16, 32, 4, 4},      {Dtype::kFp16, 128, 256, 64, 64, 3, 1},
    {Dtype::kFp16, 128, 128, 64, 32, 3, 1},    {Dtype::kFp16, 32, 128, 32, 32, 4, 2},
    {Dtype::kBf16, 128, 256, 64, 64, 3, 1},    {Dtype::kBf16, 128, 128, 64, 32, 3, 1},
    {Dtype::kBf16, 32, 128, 32, 32, 4, 2},     {Dtype::kInt8, 128, 256, 64, 64, 3, 1},
    {Dtype::kInt8, 128, 128, 64, 32, 3, 1},    {Dtype::kInt8, 32, 128, 32, 32, 4, 2},
    {Dtype::kFp8, 128, 128, 64, 32, 3, 1},     {Dtype::kFp8, 32, 128, 32, 32, 4, 2},
    {Dtype::kFp8E5m2, 128, 128, 64, 32, 3, 1}, {Dtype::kFp8E5m2, 32, 128, 32, 32, 4, 2},
    {Dtype::kFp8Fast, 128, 128, 64, 32, 3, 1}, {Dtype::kFp8Fast, 32, 128, 32, 32, 4, 2},
});

/// Without cp.async there are two stages: one is read while the next waits in registers.
inline constexpr auto kTuringTiles = std::to_array<MmaTile>({
    {Dtype::kFp16, 128, 128, 64, 32, 2, 1},
    {Dtype::kFp16, 32, 64, 16, 32, 2, 4},
    {Dtype::kInt8, 128, 128, 64, 32, 2, 1},
    {Dtype::kInt8, 32, 64, 16, 32, 2, 4},
});

}  // namespace gemmflops::gpu
