#include "measure/timing/sampler.hpp"

#include <cmath>

#include "util/statistics.hpp"

namespace gemmflops {
namespace {

constexpr double kWantedPrecision = 0.005;
// The 95% interval of a median is ± this × the interquartile range / √count.
constexpr double kIntervalPerRange = 1.82;

// Quartiles of a few short samples can agree by chance. Long samples have averaged much themselves.
constexpr int kLeastShortSamples = 11;
constexpr int kLeastLongSamples = 5;
constexpr double kLongSampleSeconds = 0.01;
constexpr int kMostSamples = 1000;

}  // namespace

Reading summarise(std::span<const Timing> timings, int launches) {
  std::vector<double> times;
  std::vector<double> clocks;
  for (const Timing& timing : timings) {
    times.push_back(timing.seconds);
    if (timing.clock_mhz) clocks.push_back(*timing.clock_mhz);
  }
  return {median(times) / launches,
          times.size() > 1 ? std::optional(relative_spread(times)) : std::nullopt,
          static_cast<int>(times.size()),
          clocks.empty() ? std::nullopt : std::optional(median(clocks))};
}

void Sampler::add(const Timing& sample, double wall_seconds) {
  samples_.push_back(sample);
  wall_seconds_ += wall_seconds;
}

bool Sampler::done() const {
  if (samples_.empty()) return false;
  const double after_next = wall_seconds_ + wall_seconds_ / count();
  if (after_next > rule_.limit_seconds) return true;
  if (rule_.fixed_count) return count() >= *rule_.fixed_count;
  if (count() < rule_.least_count) return false;
  if (after_next > rule_.patience_seconds || count() >= kMostSamples) return true;
  const Reading so_far = reading(1);
  if (count() < (so_far.seconds >= kLongSampleSeconds ? kLeastLongSamples : kLeastShortSamples))
    return false;
  return kIntervalPerRange * so_far.noise.value_or(0) / std::sqrt(count()) <= kWantedPrecision;
}

}  // namespace gemmflops
