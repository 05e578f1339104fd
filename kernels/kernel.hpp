// The contract that every kernel meets: ours, the libraries' and the tests'.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace gemmflops {

/// Results of one dtype made from several products in a narrower one.
struct Emulation {
  std::string name;
  Dtype made_from;
  int products;
};

/// A kernel made ready for one problem. `launch` owns the scratch that it needs.
struct Launcher {
  /// The tile or algorithm that will run.
  std::string variant;
  /// All the work on matrix data happens here, where it is timed: packing and reducing too.
  Launch launch;
  std::optional<Emulation> emulation = std::nullopt;
  /// For the row's notes.
  std::optional<std::string> caveat = std::nullopt;
};

using Refusal = std::optional<std::string>;

struct Kernel {
  std::string name;
  DeviceKind device = DeviceKind::kCpu;
  std::string idea;
  /// Why it can't run a problem, if it can't. Left empty, it takes every problem.
  std::function<Refusal(const Problem&, const DeviceInfo&)> refusal;
  /// May allocate and choose, and sees no matrix data. Of several launchers, the fastest is
  /// measured. May throw Unsupported or OutOfMemory.
  std::function<std::vector<Launcher>(const Problem&, Device&)> prepare;
  /// A user's code gets no more time to prepare than to launch.
  bool is_plugin = false;
};

}  // namespace gemmflops
