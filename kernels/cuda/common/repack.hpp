#pragma once

#include "kernels/cuda/tiling/repacking.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

/// The launcher of a kernel that reads `inputs`: each launch first makes the copies among them, and
/// the variant's name says which.
Launcher with_repacking(Launcher launcher, const Problem& problem, const KernelInputs& inputs,
                        Device& device);

}  // namespace gemmflops::gpu
