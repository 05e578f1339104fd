#pragma once

#include <vector>

#include "measure/check/referee.hpp"
#include "measure/timing/sampler.hpp"

namespace gemmflops {

struct Settled {
  Reading reading;
  /// Of one launch, in the slowest second.
  double slowest_seconds = 0;
  Sensors sensors;
  bool bits_vary = false;
};

/// What the slices of a sustained run say. It sees only numbers.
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

/// In place of sampling: runs the batch back to back, and checks what it writes all the while.
Settled sustain(Runner& runner, Referee& referee, const Recording& timed);

}  // namespace gemmflops
