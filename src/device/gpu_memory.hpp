#pragma once

#include <optional>

#include "device/cpu/system.hpp"

namespace gemmflops {

/// What the driver says of a card's memory, and what follows from it.
struct GpuMemory {
  /// It is the host's own, as on GB10 and Jetson.
  bool integrated = false;
  int kilohertz = 0;
  int bus_bits = 0;

  /// A card's own memory makes two transfers a clock. Integrated ones report clocks from which the
  /// same sum is out by up to five times, either way.
  [[nodiscard]] std::optional<double> gbytes_per_s() const {
    const double rate = 2e-6 * kilohertz * bus_bits / 8;
    return integrated || rate <= 0 ? std::nullopt : std::optional(rate);
  }

  /// The driver counts the host's page cache as taken, though Linux would give it up.
  [[nodiscard]] Index free_bytes(Index by_driver, const std::filesystem::path& root = "/") const {
    return integrated ? available_memory_bytes(root) : by_driver;
  }

  /// What bounds a copy to or from the host.
  [[nodiscard]] std::optional<double> link_gbytes_per_s(std::optional<double> pcie) const {
    return integrated ? std::nullopt : pcie;
  }
};

/// Only a build with CUDA has it.
GpuMemory cuda_memory(int ordinal);

}  // namespace gemmflops
