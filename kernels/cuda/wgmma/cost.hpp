#pragma once

#include "kernels/cuda/schedule.hpp"

namespace gemmflops::gpu {

/// The SMs that the tiling's clusters can be expected to cover. Those of four strand 12 of an
/// H100's 132, which start later: see WgmmaGrid.
inline int sms_in_clusters(const Tiling& tiling, int sms) {
  return tiling.cluster_blocks() == 4 ? sms * 10 / 11 : sms;
}

/// Estimates one step of the wgmma kernel's main loop.
double wgmma_step_cycles(const Problem& problem, const Tiling& tiling, int sms);

/// Estimates the wgmma kernel's time, without any repacking, reducing or joining.
double wgmma_cycles(const Problem& problem, const Tiling& tiling, int sms);

}  // namespace gemmflops::gpu
