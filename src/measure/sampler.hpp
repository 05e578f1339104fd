// When to stop sampling, and what the samples say. It sees only numbers.
#pragma once

#include <optional>
#include <vector>

#include "util/statistics.hpp"

namespace gemmflops {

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
  void add(double sample_seconds, double wall_seconds);

  [[nodiscard]] bool done() const;

  [[nodiscard]] int count() const { return static_cast<int>(samples_.size()); }
  [[nodiscard]] double median_seconds() const { return median(samples_); }

  /// The interquartile range over the median; empty for a single sample.
  [[nodiscard]] std::optional<double> noise() const;

 private:
  StopRule rule_;
  std::vector<double> samples_;
  double sampled_seconds_ = 0;
  double wall_seconds_ = 0;
};

}  // namespace gemmflops
