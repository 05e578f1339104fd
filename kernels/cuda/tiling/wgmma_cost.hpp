#pragma once

#include "kernels/cuda/tiling/schedule.hpp"

namespace gemmflops::gpu {

inline double real(Index value) { return static_cast<double>(value); }

/// Estimates one step of the wgmma kernel's main loop.
double wgmma_step_cycles(const Problem& problem, const Tiling& tiling, int sms);

/// Estimates the wgmma kernel's time, without any repacking, reducing or joining.
double wgmma_cycles(const Problem& problem, const Tiling& tiling, int sms);

}  // namespace gemmflops::gpu
