// The tilings that each kernel can run for a problem, in no particular order.
#pragma once

#include <vector>

#include "device/device_info.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

std::vector<Tiling> tilings_of(NativeKernel kernel, const Problem& problem, const DeviceInfo& gpu);

/// Those of `split`.
std::vector<Tiling> fp16x3_tilings(const Problem& problem, const DeviceInfo& gpu);

/// Those of all the kernels that `tuned` weighs on this card.
std::vector<Tiling> native_tilings(const Problem& problem, const DeviceInfo& gpu);

}  // namespace gemmflops::gpu
