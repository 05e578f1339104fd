// What the wgmma kernel and the rule that chooses its tiling must agree on. The kernel is compiled
// for each height, and has a main loop for each width.
#pragma once

#include <array>

#include "kernels/cuda/persistent/layout.hpp"

namespace gemmflops::gpu {

inline constexpr std::array kWgmmaHeights{64, 128, 192};

constexpr Arithmetic wgmma_arithmetic(Dtype dtype) {
  return is_fp8(dtype) && dtype != Dtype::kFp8Fast ? Arithmetic::kPromoted : Arithmetic::kNative;
}

/// A single step of fp8 has no earlier sums to be added to, so fp8-fast's kernel gives the same.
constexpr Arithmetic wgmma_arithmetic(const Problem& problem) {
  if (problem.scale == Scale::kBlock) return Arithmetic::kBlockScaled;
  if (problem.dtype == Dtype::kFp8 && problem.k <= kLineBytes) return Arithmetic::kNative;
  return wgmma_arithmetic(problem.dtype);
}

/// Whether the kernel has the code to compute Cᵀ. An e5m2 A goes with an e4m3 B, and block scales
/// differ between the two as well.
constexpr bool may_swap(Dtype dtype, Arithmetic arithmetic) {
  return dtype != Dtype::kFp8E5m2 && arithmetic != Arithmetic::kBlockScaled &&
         arithmetic != Arithmetic::kFp16x3;
}

/// What the registers have room for. 0 for a height that the arithmetic doesn't have.
GEMMFLOPS_HOST_DEVICE constexpr int widest_tile(Arithmetic arithmetic, Scalar input, int rows) {
  // Each height costs build time, so the third is for the types most used.
  if (rows == 192) return arithmetic == Arithmetic::kNative && size_of(input) == 2 ? 192 : 0;
  // An instruction must fit the 128 registers that a half-SM block starts with.
  return rows == 64 ? 192 : 256;
}

/// A warpgroup's registers then hold a whole tile, and so have no room to promote or to turn.
constexpr bool may_ping_pong(Arithmetic arithmetic, int rows) {
  return arithmetic == Arithmetic::kNative && rows == 2 * kWarpgroupRows;
}
inline constexpr int kWidestPingPongTile = 192;

/// A promoted tile that is wider has registers for only half a second set of sums.
GEMMFLOPS_HOST_DEVICE constexpr int promoted_parts(int width) { return width > 160 ? 2 : 1; }

/// Each takes a thread two registers.
inline constexpr int kMostScaleGroups = 5;

/// ptxas gives each width's loop its own registers for a left operand, so those get fewer widths.
GEMMFLOPS_HOST_DEVICE constexpr int width_step(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kTurned ? 32 : kWidthStep;
}

GEMMFLOPS_HOST_DEVICE constexpr bool has_width(Arithmetic arithmetic, int width,
                                               bool b_is_k_major = true) {
  const bool in_halves = promotes(arithmetic) && promoted_parts(width) == 2;
  if (width % (in_halves || !b_is_k_major ? 32 : width_step(arithmetic)) != 0) return false;
  return arithmetic != Arithmetic::kBlockScaled || width / scale_group(width) <= kMostScaleGroups;
}

}  // namespace gemmflops::gpu
