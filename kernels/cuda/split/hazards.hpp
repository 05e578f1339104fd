// When two fp16 parts can't stand in for fp32. See split_planes.cu for the reasoning.
#pragma once

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// Some value is so far below its row's largest that its low part lost bits.
inline constexpr unsigned kLostBits = 1;
/// In some row, a few values tower over the rest.
inline constexpr unsigned kPeakedRow = 2;
/// Some row has an infinity or a NaN, or is too large or too small to scale.
inline constexpr unsigned kOutOfRange = 4;

GEMMFLOPS_HOST_DEVICE constexpr bool must_fall_back(unsigned hazards) {
  return (hazards & kOutOfRange) != 0 ||
         (hazards & (kLostBits | kPeakedRow)) == (kLostBits | kPeakedRow);
}

}  // namespace gemmflops::gpu
