#pragma once

#include <optional>

#include "device/device_info.hpp"

namespace gemmflops {

/// From the table of peaks. Empty for a CPU, and for an architecture that the table lacks.
std::optional<bool> has_tensor_cores_for(const DeviceInfo& gpu, Dtype dtype);

}  // namespace gemmflops
