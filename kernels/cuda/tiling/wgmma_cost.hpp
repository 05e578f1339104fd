#pragma once

#include "kernels/cuda/wgmma/tiles.hpp"

namespace gemmflops::gpu {

/// Estimates one step of the wgmma kernel's main loop.
double wgmma_step_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms);

/// Estimates the wgmma kernel's time, without any repacking, reducing or fix-up.
double wgmma_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms);

}  // namespace gemmflops::gpu
