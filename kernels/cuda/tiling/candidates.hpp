// The tilings that each kernel can run for a problem, in no particular order.
#pragma once

#include <optional>
#include <vector>

#include "device/device_info.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// The form of mma.sync that the card, and this build, have for the dtype.
std::optional<NativeKernel> mma_kernel_for(Dtype dtype, const DeviceInfo& gpu);

std::vector<Tiling> tilings_of(NativeKernel kernel, const Problem& problem, const DeviceInfo& gpu);

/// Those of `split`.
std::vector<Tiling> fp16x3_tilings(const Problem& problem, const DeviceInfo& gpu);

/// Those of all the kernels that `tuned` weighs on this card.
std::vector<Tiling> native_tilings(const Problem& problem, const DeviceInfo& gpu);

}  // namespace gemmflops::gpu
