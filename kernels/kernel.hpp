// The contract that every kernel meets: ours, the libraries' and the tests'.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "kernels/support.hpp"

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
  /// Of a CPU kernel, where it is known: the width that it multiplies in.
  std::optional<int> vector_bits = std::nullopt;
};

/// For foreseeing how long a run takes, on an H100 or on a few CPU cores.
struct Pace {
  /// Of a kernel that stays far below the device's peak.
  std::optional<double> gflops;
  bool races_candidates = false;
};

struct Kernel {
  std::string name;
  DeviceKind device = DeviceKind::kCpu;
  std::string idea;
  Support support;
  /// May allocate and choose, and sees no matrix data. Of several launchers, the fastest is
  /// measured. May throw Unsupported or OutOfMemory.
  std::function<std::vector<Launcher>(const Problem&, Device&)> prepare;
  /// A user's code gets no more time to prepare than to launch.
  bool is_plugin = false;
  Pace pace = {};
  /// The kernel whose launchers are this one's candidates, for names such as "tuned:3".
  std::string candidates_from = {};
};

}  // namespace gemmflops
