#pragma once

#include <optional>
#include <string>

#include "core/dtype.hpp"
#include "device/device_info.hpp"

namespace gemmflops {

struct Peak {
  std::optional<double> gflops;
  /// `rated`, `max_clock`, `measured` or `user`.
  std::optional<std::string> source;
  /// The sum behind the figure, or why there is none.
  std::string basis;
  /// Of the whole device, for holding a speed against the clock that it really ran at.
  std::optional<double> flop_per_clock;
  /// Of a measured peak: the share of the device that other work took meanwhile.
  std::optional<double> lost_share = std::nullopt;
  /// Of the loop that measured it.
  std::optional<int> vector_bits = std::nullopt;
};

/// What one SM has. Each is empty where the table doesn't know it.
struct SmUnits {
  std::optional<int> fp32_cores;
  std::optional<int> fp64_cores;
  std::optional<int> tensor_cores;
  bool tensor_fp64 = false;
};

SmUnits units_per_sm(const DeviceInfo& gpu);

/// The dense peak: SMs × operations per SM per clock of the dtype's best unit × clock.
Peak gpu_peak(const DeviceInfo& gpu, Dtype dtype);

/// Well above what the fastest unit does at the highest clock, in any dtype.
std::optional<double> unreachable_gflops(const DeviceInfo& gpu);

}  // namespace gemmflops
