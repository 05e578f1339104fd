// When to stop sampling, and what the samples say. It sees only numbers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "device/device.hpp"

namespace gemmflops {

/// What a series of timings says.
struct Reading {
  /// The median time of one launch.
  double seconds = 0;
  /// The interquartile range over the median; empty for a single sample.
  std::optional<double> noise;
  int samples = 0;
  std::optional<double> clock_mhz;
};

/// Of timings of `launches` launches each. There is at least one.
Reading summarise(std::span<const Timing> timings, int launches);

struct StopRule {
  /// Exactly this many, in place of the rest of the rule.
  std::optional<int> fixed_count;
  /// After this long, and `least_count` samples, a noisy median is accepted as it is.
  double patience_seconds = 0;
  int least_count = 1;
  /// No sample starts that would end after this.
  double limit_seconds = 0;
};

class Sampler {
 public:
  explicit Sampler(StopRule rule) : rule_(rule) {}

  /// `wall_seconds` also has what goes with a sample: the flush and the pause.
  void add(const Timing& sample, double wall_seconds);

  [[nodiscard]] bool done() const;

  [[nodiscard]] int count() const { return static_cast<int>(samples_.size()); }
  [[nodiscard]] double wall_seconds() const { return wall_seconds_; }
  [[nodiscard]] Reading reading(int launches) const { return summarise(samples_, launches); }

 private:
  StopRule rule_;
  std::vector<Timing> samples_;
  double wall_seconds_ = 0;
};

}  // namespace gemmflops
