#pragma once

#include <cstdint>
#include <stdexcept>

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
