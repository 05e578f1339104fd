#pragma once

#include <optional>
#include <string>

#include "device/device_info.hpp"

namespace gemmflops::gpu {

/// Why none of our kernels can approach this card's peak on the problem, where that is so.
std::optional<std::string> shortfall_on(const DeviceInfo& gpu, const Problem& problem);

}  // namespace gemmflops::gpu
