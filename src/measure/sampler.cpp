#include "measure/sampler.hpp"

#include <algorithm>
#include <cmath>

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

void Sampler::add(double sample_seconds, double wall_seconds) {
  samples_.push_back(sample_seconds);
  sampled_seconds_ += sample_seconds;
  wall_seconds_ += wall_seconds;
}

bool Sampler::done() const {
  if (samples_.empty()) return false;
  const double after_next = wall_seconds_ + wall_seconds_ / count();
  if (after_next > rule_.limit_seconds) return true;
  if (rule_.fixed_count) return count() >= *rule_.fixed_count;
  if (count() < rule_.least_count) return false;
  if (after_next > rule_.patience_seconds || count() >= kMostSamples) return true;
  const bool long_samples = sampled_seconds_ / count() >= kLongSampleSeconds;
  if (count() < (long_samples ? kLeastLongSamples : kLeastShortSamples)) return false;
  return kIntervalPerRange * noise().value_or(0) / std::sqrt(count()) <= kWantedPrecision;
}

std::optional<double> Sampler::noise() const {
  if (count() < 2) return std::nullopt;
  return relative_spread(samples_);
}

}  // namespace gemmflops
