// The rule that chooses a kernel and its tiling. It runs on the host, and times nothing.
#pragma once

#include "kernels/cuda/tiling/candidates.hpp"
#include "kernels/cuda/tiling/cost_model.hpp"

namespace gemmflops::gpu {

/// In SM cycles, with all that a launch does: repacking and reducing too.
double estimate_cycles(const Problem& problem, const Tiling& tiling, const DeviceInfo& gpu,
                       const CostModel& model = {});

/// Without those whose copies of A and B don't fit, unless that leaves nothing better than `tiled`.
std::vector<Tiling> within_memory(std::vector<Tiling> tilings, const Problem& problem,
                                  Index free_bytes);

/// Up to `count` of the tilings, starting with the one expected to be fastest. The estimates of
/// tilings that are alike err together, so one that is unlike those before it moves up.
std::vector<Tiling> shortlist(const std::vector<Tiling>& tilings, const Problem& problem,
                              const DeviceInfo& gpu, std::size_t count);

inline Tiling first_choice(const std::vector<Tiling>& tilings, const Problem& problem,
                           const DeviceInfo& gpu) {
  return shortlist(tilings, problem, gpu, 1).at(0);
}

}  // namespace gemmflops::gpu
