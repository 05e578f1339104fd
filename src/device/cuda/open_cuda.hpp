#pragma once

#include <memory>

#include "device/device.hpp"

namespace gemmflops {

// These throw DeviceError.

int count_cuda_devices();

/// Works on cards that are too old to open, too.
DeviceInfo describe_cuda_device(int ordinal);

/// Makes this GPU the process's current one.
std::unique_ptr<Device> open_cuda_device(int ordinal);

}  // namespace gemmflops
