// What a device says of itself, and what the table of architectures adds.
#pragma once

#include <string>
#include <vector>

#include "device/device_info.hpp"
#include "util/json.hpp"

namespace gemmflops {

struct Fact {
  /// A size's ends in `_bytes`.
  std::string key;
  std::string title;
  /// Null if it is unknown.
  Json value;
  std::string unit = {};
};

using Facts = std::vector<Fact>;

Facts cpu_facts(const DeviceInfo& cpu);
Facts gpu_facts(const DeviceInfo& gpu);

/// The rest of a GPU's, from the driver. Only a build with CUDA has it.
Facts cuda_facts(const DeviceInfo& gpu);

}  // namespace gemmflops
