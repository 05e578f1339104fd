#pragma once

#include <vector>

#include "core/case.hpp"
#include "device/open.hpp"

namespace gemmflops {

/// One device's share of a run.
struct Job {
  DeviceChoice device;
  std::vector<Case> cases;
};

}  // namespace gemmflops
