// A library with the plugin header's interface, as a Kernel. Loading one runs the user's code, so
// only child processes do it.
#pragma once

#include <string>

#include "kernels/kernel.hpp"

namespace gemmflops {

using Prepare = decltype(Kernel::prepare);

/// Loads the library. Throws DeviceError with the cause if it is no plugin that we can run.
DeviceKind device_of_plugin(const std::string& library);

/// It loads the library when it is first called.
Prepare prepare_from(const std::string& library);

}  // namespace gemmflops
