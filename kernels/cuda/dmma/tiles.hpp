// What the dmma kernel and the rule that chooses its tiling must agree on.
#pragma once

namespace gemmflops::gpu {

/// The sums of such a tile take 128 of a thread's registers.
inline constexpr int kWidestDmmaTile = 128;

/// The columns of one instruction.
inline constexpr int kDmmaStrip = 8;

}  // namespace gemmflops::gpu
