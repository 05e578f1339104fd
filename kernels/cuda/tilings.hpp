// The rules that choose a kernel and its tiling. They run on the host, and time nothing.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "device/device_info.hpp"
#include "kernels/cuda/schedule.hpp"

namespace gemmflops::gpu {

struct WgmmaTile {
  int rows;
  int columns;

  /// Each tile costs build time, so the sizes in between are for the types most used.
  [[nodiscard]] constexpr bool serves(Dtype dtype) const {
    return (columns % 64 == 0 && rows <= 128) || dtype == Dtype::kFp16 || dtype == Dtype::kBf16;
  }

  /// A tail pays on long products only, and those go to the large tiles.
  [[nodiscard]] constexpr bool splits_tail() const { return rows * columns >= 128 * 192; }
};

inline constexpr std::array<WgmmaTile, 10> kWgmmaTiles{{{192, 192},
                                                        {192, 128},
                                                        {192, 96},
                                                        {128, 256},
                                                        {128, 192},
                                                        {128, 160},
                                                        {128, 128},
                                                        {128, 96},
                                                        {64, 128},
                                                        {64, 64}}};

// Each gives the tilings that its kernel can run, the one expected to be fastest first.

/// fp32 stands for the three products of `split`.
std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& gpu);
std::vector<Tiling> mma_tilings(const Problem& problem, const DeviceInfo& gpu);
std::vector<Tiling> register_tilings(const Problem& problem, const DeviceInfo& gpu);

enum class NativeKernel : std::uint8_t { kTiled, kRegister, kMma, kWgmma };

/// What `tuned` runs.
NativeKernel choose_native_kernel(const Problem& problem, const DeviceInfo& gpu);

}  // namespace gemmflops::gpu
