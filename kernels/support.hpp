// What a kernel says that it takes. Whatever it doesn't name, it is never given.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "device/device_info.hpp"

namespace gemmflops {

/// What a problem can have beyond one plain product. Each has its row in support.cpp.
enum class Feature : std::uint8_t {
  kTransposes,
  kBatch,
  kAlphaBeta,
  kEpilogue,
  kOutputType,
  kScales,
  kStrides,
  kExperts
};

using Refusal = std::optional<std::string>;

struct Support {
  std::vector<Dtype> dtypes;
  std::vector<Feature> features;
  int oldest_capability = 0;
  int newest_capability = std::numeric_limits<int>::max();
  /// A library's further rules about sizes and combinations.
  std::function<Refusal(const Problem&, const DeviceInfo&)> rules = nullptr;

  /// Every dtype and feature that there is.
  static Support everything();

  [[nodiscard]] Support only(std::vector<Dtype> these) const;
  [[nodiscard]] Support without(Feature feature) const;

  /// Why the kernel can't run the problem, if it can't.
  [[nodiscard]] Refusal refusal(const Problem& problem, const DeviceInfo& device) const;
};

}  // namespace gemmflops
