#pragma once

#include "core/case.hpp"
#include "device/device_info.hpp"

namespace gemmflops {

/// Roughly how long a case takes with all its kernels, on an H100 or on a few CPU cores. It needs
/// no device.
double estimate_seconds(const Case& job, DeviceKind device);

}  // namespace gemmflops
