#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/build.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct Plugins {
  std::vector<Kernel> kernels;
  std::map<DeviceKind, Builds> builds;
};

/// Builds the files of `--plugin` as need be, for the GPUs among `devices`. Their kernels are named
/// after them, and must not outlive `build`. Throws BadInput.
Plugins load_plugins(const std::vector<std::string>& files, PluginBuild& build,
                     const std::vector<DeviceChoice>& devices, const Toolbox& toolbox);

// Loading a library runs the user's code, so only child processes do it.

/// Loads the library. Throws DeviceError with the cause if it is no plugin that we can run.
DeviceKind device_of_plugin(const std::string& library);

/// It loads the library when it is first prepared.
Kernel plugin_kernel(const std::string& name, DeviceKind device, const std::string& library);

}  // namespace gemmflops
