// What the slices of a sustained run say. It sees only numbers.
#pragma once

#include <vector>

#include "device/device.hpp"

namespace gemmflops {

struct Settled {
  /// Of one launch.
  double seconds = 0;
  double slowest_seconds = 0;
  std::optional<double> noise;
  int slices = 0;
  std::optional<double> clock_mhz;
  Sensors sensors;
};

class Endurance {
 public:
  /// NVML averages power over the last second, so a shorter run has no reading of its own.
  static constexpr double kLeastSecondsForPower = 2;

  void add(const Timing& timing, double launches, const Sensors& sensors);

  [[nodiscard]] double seconds() const { return seconds_; }

  /// Speed, clock and power are medians of the second half; the rest is the worst of the whole.
  [[nodiscard]] Settled settled() const;

 private:
  struct Slice {
    Timing timing;
    double launches;
    Sensors sensors;
  };

  [[nodiscard]] double slowest_second() const;

  std::vector<Slice> slices_;
  double seconds_ = 0;
};

}  // namespace gemmflops
