// What the ffma kernel and the rule that chooses its tiling must agree on.
#pragma once

namespace gemmflops::gpu {

/// The sums of such a tile take 128 of a thread's registers.
inline constexpr int kWidestFfmaTile = 256;

/// The columns that a warp reads at once.
inline constexpr int kFfmaStrip = 32;

}  // namespace gemmflops::gpu
