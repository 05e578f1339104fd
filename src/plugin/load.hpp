#pragma once

#include <string>
#include <vector>

#include "plugin/build.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

/// Builds the files of `--plugin` as need be, for the GPUs among `devices`. Their kernels are named
/// after them, and must not outlive `build`. Throws BadInput.
std::vector<Kernel> load_plugins(const std::vector<std::string>& files, PluginBuild& build,
                                 const std::vector<DeviceChoice>& devices, const Toolbox& toolbox);

}  // namespace gemmflops
