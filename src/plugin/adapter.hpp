// A user's shared library as a kernel. Loading it runs the user's code, so only workers do.
#pragma once

#include <string>

#include "kernels/kernel.hpp"

namespace gemmflops {

/// Loads the library. Throws DeviceError with the cause if it is no plugin that we can run.
DeviceKind device_of_plugin(const std::string& library);

/// It loads the library when it is first prepared.
Kernel plugin_kernel(const std::string& name, DeviceKind device, const std::string& library);

}  // namespace gemmflops
