// What a run is to do, and what it does that with.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/row.hpp"
#include "device/open.hpp"
#include "kernels/registry.hpp"

namespace gemmflops {

/// One device's share of a run.
struct Job {
  DeviceChoice device;
  std::vector<Case> cases;
  /// Of the plugins for this device.
  Builds builds = {};
};

/// The kernels and devices that a run draws on. Tests put in their own.
struct Toolbox {
  std::vector<Kernel> kernels = built_in_kernels();
  std::function<std::unique_ptr<Device>(const DeviceChoice&)> open = open_device;
  std::function<int()> count_gpus = gemmflops::count_gpus;
  std::function<DeviceInfo(int)> describe_gpu = gemmflops::describe_gpu;
};

}  // namespace gemmflops
