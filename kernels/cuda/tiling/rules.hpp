// The rules that choose a kernel and its tiling. They run on the host, and time nothing.
#pragma once

#include <cstdint>
#include <vector>

#include "device/device_info.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"

namespace gemmflops::gpu {

// Each gives the tilings that its kernel can run, the one expected to be fastest first.

std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& gpu);
std::vector<Tiling> mma_tilings(const Problem& problem, const DeviceInfo& gpu);
std::vector<Tiling> register_tilings(const Problem& problem, const DeviceInfo& gpu);

/// For a kernel that brings wgmma operands and an arithmetic of its own.
std::vector<Tiling> tilings_on_wgmma(const WgmmaProduct& product, Arithmetic arithmetic,
                                     const DeviceInfo& gpu);

enum class NativeKernel : std::uint8_t { kTiled, kRegister, kMma, kWgmma };

/// What `tuned` runs.
NativeKernel choose_native_kernel(const Problem& problem, const DeviceInfo& gpu);

/// Estimates one step of the wgmma kernel's main loop.
double wgmma_step_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms);

/// Estimates the wgmma kernel's time, without any repacking, reducing or fix-up.
double wgmma_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms);

}  // namespace gemmflops::gpu
