// When two fp16 parts can't stand in for fp32. See planes.cu for the reasoning.
#pragma once

namespace gemmflops::gpu {

/// Some value is so far below its row's largest that its low part lost bits.
inline constexpr unsigned kLostBits = 1;
/// In some row, a few values tower over the rest.
inline constexpr unsigned kPeakedRow = 2;
/// Some row has an infinity or a NaN, or is too large or too small to scale.
inline constexpr unsigned kOutOfRange = 4;

/// For a Condition: a bit for each set of hazards that is harmless.
inline constexpr unsigned kHarmlessHazards = 1U << 0 | 1U << kLostBits | 1U << kPeakedRow;

}  // namespace gemmflops::gpu
