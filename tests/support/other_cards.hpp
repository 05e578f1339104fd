// Healthy cards that the kernels never ran on. Their speeds are scripts, and no measurements.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "device/tensor_cores.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {

inline constexpr std::uint64_t kPowerCap = 0x4;
inline constexpr std::uint64_t kSwThermal = 0x20;

struct OtherCard {
  const char* name;
  int compute_capability;
  int sms;
  double boost_mhz;
  double power_limit_w;
  // Under load.
  std::uint64_t throttle;
  double fp32_mhz;
  double fp32_tflops;
  double tensor_mhz;
  double tensor_tflops;

  [[nodiscard]] DeviceInfo info() const {
    DeviceInfo gpu = gpu_info(name, compute_capability, sms, boost_mhz);
    gpu.power_limit_w = power_limit_w;
    gpu.unreachable_gflops = unreachable_gflops(gpu);
    gpu.blas = "cuBLASLt 13.1.0";
    return gpu;
  }

  [[nodiscard]] std::unique_ptr<ScriptedGpu> open(const DeviceInfo& as) const {
    auto gpu = std::make_unique<ScriptedGpu>(as);
    gpu->sensors = {power_limit_w - 1, 70, throttle};
    gpu->seconds = [card = *this, as, &mhz = gpu->clock_mhz](const Problem& problem, bool) {
      const bool tensor = has_tensor_cores_for(as, problem.dtype).value_or(false);
      mhz = tensor ? card.tensor_mhz : card.fp32_mhz;
      return problem.flop() / (tensor ? card.tensor_tflops : card.fp32_tflops) / 1e12;
    };
    return gpu;
  }
};

inline constexpr auto kOtherCards = std::to_array<OtherCard>({
    {"Tesla T4", 75, 40, 1590, 70, kPowerCap, 900, 4, 650, 24},
    {"NVIDIA A10G", 86, 80, 1710, 300, 0, 1710, 23, 1710, 63},
    {"NVIDIA A100-SXM4-80GB", 80, 108, 1410, 400, kPowerCap, 1410, 18, 1350, 270},
    {"NVIDIA L4", 89, 58, 2040, 72, kPowerCap, 1100, 12, 1100, 58},
    {"NVIDIA GeForce RTX 4090", 89, 128, 2520, 450, 0, 2700, 55, 2700, 170},
    {"NVIDIA GeForce RTX 5090", 120, 170, 2407, 575, 0, 2750, 68, 2750, 230},
    {"NVIDIA B200", 100, 148, 1965, 1000, kPowerCap, 1965, 64, 1150, 1220},
    {"NVIDIA GB10", 121, 48, 2418, 140, 0, 2400, 18, 2400, 90},
});

inline const OtherCard& other_card(std::string_view name) {
  const auto* card = std::ranges::find(kOtherCards, name, &OtherCard::name);
  if (card == kOtherCards.end()) throw std::invalid_argument("no such scripted card");
  return *card;
}

}  // namespace gemmflops::test
