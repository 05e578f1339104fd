#pragma once

#include "kernels/kernel.hpp"

namespace gemmflops {

/// As a kernel's `prepare`, it says that the kernel compiles and tunes itself in its first launch
/// on each problem. That launch is never timed.
struct JustInTime {
  decltype(Kernel::prepare) prepare;
  /// What preparing may take before it counts as hung, and that launch as much.
  double seconds;

  std::vector<Launcher> operator()(const Problem& problem, Device& device) const {
    return prepare(problem, device);
  }

  /// Null for any other kernel.
  static const JustInTime* of(const Kernel& kernel) { return kernel.prepare.target<JustInTime>(); }
};

}  // namespace gemmflops
