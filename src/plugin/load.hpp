#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/tools.hpp"
#include "run/console.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct PluginFlags {
  std::vector<std::string> files, compiler_flags, defines;
  std::string max_compile_time = "5m";
};

struct Plugins {
  std::vector<Kernel> kernels;
  std::map<DeviceKind, Builds> builds;
  /// In a worker. Set if a plugin brings a cuBLAS of its own.
  std::function<void()> before_opening_gpu;

  [[nodiscard]] Toolbox added_to(Toolbox toolbox) const;
};

/// Builds the files of `--plugin` as need be, for the GPUs among `devices`. Their kernels are named
/// after them, and must not outlive `scratch`. Throws BadInput.
Plugins load_plugins(const PluginFlags& flags, const std::vector<DeviceChoice>& devices,
                     const Toolbox& toolbox, Scratch& scratch, Console& console);

}  // namespace gemmflops
