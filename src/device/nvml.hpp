// What only NVML knows of a card. The library, and each of its readings, may be missing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "device/device_info.hpp"
#include "device/shared_library.hpp"

namespace gemmflops {

struct Sensors {
  std::optional<double> power_w;
  std::optional<double> temperature_c;
  /// NVML's reasons for a lowered clock, a bit each.
  std::optional<std::uint64_t> throttle;
};

/// "power_cap; sw_thermal", or "none".
std::string throttle_in_words(std::uint64_t reasons);

class NvmlCard {
 public:
  /// By its address, since NVML and CUDA can number cards differently.
  explicit NvmlCard(const std::optional<std::string>& pci);
  NvmlCard(const NvmlCard&) = delete;
  NvmlCard& operator=(const NvmlCard&) = delete;
  ~NvmlCard();

  [[nodiscard]] std::optional<std::string> driver() const;
  [[nodiscard]] std::optional<double> power_limit_w() const;
  [[nodiscard]] std::optional<bool> mig_enabled() const;
  /// In one direction, before the protocol's share.
  [[nodiscard]] std::optional<double> pcie_gbytes_per_s() const;
  [[nodiscard]] Sensors sensors() const;

 private:
  template <class Value = unsigned, class... Arguments>
  std::optional<Value> query(const char* function, Arguments... arguments) const;

  SharedLibrary library_{"libnvidia-ml.so.1"};
  bool started_;
  void* card_ = nullptr;
};

/// Fills in the driver's version and the power limit.
void add_nvml_readings(DeviceInfo& gpu);

}  // namespace gemmflops
