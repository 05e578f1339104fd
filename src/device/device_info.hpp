#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/problem.hpp"

namespace gemmflops {

enum class DeviceKind : std::uint8_t { kCpu, kGpu };

struct DeviceInfo {
  DeviceKind kind = DeviceKind::kCpu;
  /// As `--device` spells it.
  std::string id;
  std::string name;
  /// SMs, or the CPU threads in use.
  int processors = 0;
  /// 10 × major + minor: 90 for Hopper, 0 for a CPU.
  int compute_capability = 0;
  std::optional<double> max_clock_mhz;
  /// From the memory's clock and bus.
  std::optional<double> gbytes_per_s;
  /// A speed that shows work to have been skipped.
  std::optional<double> unreachable_gflops;
  /// The last-level cache.
  Index cache_bytes = 0;
  /// Whether a kernel in a graph can start before the one before it ends, as from CUDA 12.3.
  bool overlaps_in_graphs = false;
  /// Set on a Hopper card that can't load the persistent kernel, which has no PTX.
  bool lacks_wgmma_code = false;
  std::optional<std::string> uuid;
  std::optional<std::string> pci;
  std::optional<std::string> driver;
  std::optional<std::string> cuda;
  std::optional<std::string> blas;
  std::optional<double> power_limit_w;
  /// What our kernels were compiled for, if known: the card's own capability, or an older one.
  std::optional<int> code_capability;

  /// The instructions that our kernels have on this card.
  [[nodiscard]] int usable_capability() const {
    return code_capability.value_or(compute_capability);
  }
};

/// "9.0" for 90.
inline std::string capability_in_words(int capability) {
  return std::to_string(capability / 10) + '.' + std::to_string(capability % 10);
}

/// "13.0" for 13000: CUDA writes versions as 1000 × major + 10 × minor.
inline std::string cuda_version_in_words(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

}  // namespace gemmflops
