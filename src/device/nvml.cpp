#include "device/nvml.hpp"

#include <array>
#include <cmath>

#include "core/row.hpp"

namespace gemmflops {
namespace {

/// Ours, far above NVML's own bits: the cap is one that an administrator has lowered.
constexpr std::uint64_t kLoweredLimit = std::uint64_t{1} << 63;
constexpr std::uint64_t kPowerCap = 4;

std::optional<double> in_watts(std::optional<unsigned> milliwatts) {
  return milliwatts ? std::optional(*milliwatts / 1e3) : std::nullopt;
}

}  // namespace

std::string throttle_in_words(std::uint64_t reasons) {
  // From bit 1. Bit 0 says that the card is idle, as it is between two batches.
  constexpr std::array kNames{"set_clock",  "power_cap",  "hw_slowdown", "sync_boost",
                              "sw_thermal", "hw_thermal", "power_brake", "display_clock"};
  Text words;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if ((reasons >> (i + 1) & 1) != 0) append_item(words, kNames.at(i));
  }
  if ((reasons & kLoweredLimit) != 0) append_item(words, "lowered_limit");
  return words.value_or("none");
}

NvmlCard::NvmlCard(const std::optional<std::string>& pci)
    : started_(library_.succeeds("nvmlInit_v2")) {
  if (!started_ || !pci ||
      !library_.succeeds("nvmlDeviceGetHandleByPciBusId_v2", pci->c_str(), &card_)) {
    card_ = nullptr;
  }
}

NvmlCard::~NvmlCard() {
  if (started_) library_.succeeds("nvmlShutdown");
}

template <class Value, class... Arguments>
std::optional<Value> NvmlCard::query(const char* function, Arguments... arguments) const {
  Value value{};
  if (card_ == nullptr || !library_.succeeds(function, card_, arguments..., &value))
    return std::nullopt;
  return value;
}

std::optional<std::string> NvmlCard::driver() const {
  std::array<char, 96> version{};
  if (!started_ ||
      !library_.succeeds("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})) {
    return std::nullopt;
  }
  return version.data();
}

std::optional<double> NvmlCard::power_limit_w() const {
  return in_watts(query("nvmlDeviceGetEnforcedPowerLimit"));
}

std::optional<bool> NvmlCard::mig_enabled() const {
  unsigned current = 0;
  const bool answered = query("nvmlDeviceGetMigMode", &current).has_value();
  return answered ? std::optional(current == 1) : std::nullopt;
}

std::optional<double> NvmlCard::pcie_gbytes_per_s() const {
  const std::optional<unsigned> generation = query("nvmlDeviceGetMaxPcieLinkGeneration");
  const std::optional<unsigned> lanes = query("nvmlDeviceGetCurrPcieLinkWidth");
  if (!generation || !lanes || *generation == 0 || *lanes == 0) return std::nullopt;
  // 2.5 and 5 GT/s in a code of 10 bits for 8; then 8 GT/s, doubling, in one of 130 for 128.
  const double gbits = *generation < 3 ? 2.0 * *generation : std::exp2(*generation) * 128 / 130;
  return gbits / 8 * *lanes;
}

Sensors NvmlCard::sensors() const {
  constexpr int kDieSensor = 0;
  Sensors sensors{in_watts(query("nvmlDeviceGetPowerUsage")),
                  query("nvmlDeviceGetTemperature", kDieSensor),
                  query<std::uint64_t>("nvmlDeviceGetCurrentClocksEventReasons")};
  // Its name before driver 535.
  if (!sensors.throttle)
    sensors.throttle = query<std::uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons");
  if (sensors.throttle && (*sensors.throttle & kPowerCap) != 0) {
    const std::optional<double> limit = power_limit_w();
    if (limit && limit < in_watts(query("nvmlDeviceGetPowerManagementDefaultLimit")))
      *sensors.throttle |= kLoweredLimit;
  }
  return sensors;
}

void add_nvml_readings(DeviceInfo& gpu) {
  const NvmlCard card(gpu.pci);
  gpu.driver = card.driver();
  gpu.power_limit_w = card.power_limit_w();
}

}  // namespace gemmflops
