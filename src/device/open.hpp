#pragma once

#include <memory>
#include <optional>
#include <string>

#include "device/device.hpp"

namespace gemmflops {

/// A device that has been chosen but not opened.
struct DeviceChoice {
  DeviceKind kind = DeviceKind::kCpu;
  int ordinal = 0;
  /// Set when `auto` had to take the CPU.
  std::optional<std::string> why_not_gpu;

  [[nodiscard]] std::string id() const {
    return kind == DeviceKind::kCpu ? "cpu" : std::to_string(ordinal);
  }
};

inline constexpr const char* kNoDriver = "no NVIDIA driver is installed";

/// Linux's own module. WSL2 has a driver without it.
bool driver_is_loaded();

/// Loads libcuda into this process.
bool driver_library_answers();

/// Throws DeviceError with the cause and the way out.
std::unique_ptr<Device> open_device(const DeviceChoice& choice);

// These start CUDA in this process, and throw DeviceError.
int count_gpus();
DeviceInfo describe_gpu(int ordinal);

/// The CUDA version of this build, such as "13.0"; empty if it was built for the CPU alone.
std::optional<std::string> built_cuda_version();

}  // namespace gemmflops
