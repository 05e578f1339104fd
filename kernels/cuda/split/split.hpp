#pragma once

#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

std::vector<Launcher> prepare_split(const Problem& problem, Device& device);

Launcher split_launcher(const Problem& problem, const Tiling& tiling, Device& device);

/// The wgmma kernel, on the planes of planes.hpp.
Launch fp16x3_launch(const PersistentJob& job, Device& device);

}  // namespace gemmflops::gpu
