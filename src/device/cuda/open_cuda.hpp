#pragma once

#include <memory>

#include "device/device.hpp"

namespace gemmflops {

// These throw DeviceError.

int count_cuda_devices();

/// Works on cards that are too old to open, too.
DeviceInfo describe_cuda_device(int ordinal);

/// Whether the current GPU can load machine code for sm_90a from this build.
bool wgmma_code_loads();

/// The compute capability of the code that the current GPU takes from this build.
int loaded_code_capability();

/// Makes this GPU the process's current one.
std::unique_ptr<Device> open_cuda_device(int ordinal);

}  // namespace gemmflops
