#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gemmflops {

enum ExitCode : std::uint8_t {
  kExitOk = 0,
  kExitVerdictFailed = 1,
  kExitBadInput = 2,
  kExitNotMeasured = 3,
  kExitKernelFault = 4,
  kExitSignalBase = 128,
};

/// A bad flag or input file. The message names the cause and the way out.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Returns `work()`, and puts the place, such as a flag or a line, in front of a BadInput's
/// message.
auto blaming(const std::string& place, const auto& work) {
  try {
    return work();
  } catch (const BadInput& error) {
    throw BadInput(place + ": " + error.what());
  }
}

/// A kernel declines a case. The message becomes the row's reason.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The device can't hold a case or a kernel's scratch. It stays usable.
struct OutOfMemory : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A call to a device, or to a library on it, failed.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace gemmflops
