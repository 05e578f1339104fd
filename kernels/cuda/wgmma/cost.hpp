#pragma once

#include "kernels/cuda/schedule.hpp"

namespace gemmflops::gpu {

/// Estimates the wgmma kernel's time, without any repacking or reducing.
double wgmma_cycles(const Problem& problem, const Tiling& tiling, int sms);

}  // namespace gemmflops::gpu
