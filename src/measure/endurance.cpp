#include "measure/endurance.hpp"

#include <span>

#include "util/statistics.hpp"

namespace gemmflops {

void Endurance::add(const Timing& timing, double launches, const Sensors& sensors) {
  slices_.push_back({timing, launches, sensors});
  seconds_ += timing.seconds;
}

Settled Endurance::settled() const {
  std::vector<double> times;
  std::vector<double> clocks;
  std::vector<double> watts;
  for (const Slice& slice : std::span(slices_).subspan(slices_.size() / 2)) {
    times.push_back(slice.timing.seconds / slice.launches);
    if (slice.timing.clock_mhz) clocks.push_back(*slice.timing.clock_mhz);
    if (slice.sensors.power_w) watts.push_back(*slice.sensors.power_w);
  }
  Settled settled;
  settled.seconds = median(times);
  settled.slowest_seconds = std::max(slowest_second(), settled.seconds);
  settled.slices = static_cast<int>(times.size());
  if (times.size() > 1) settled.noise = relative_spread(times);
  if (!clocks.empty()) settled.clock_mhz = median(clocks);
  if (!watts.empty() && seconds_ >= kLeastSecondsForPower) settled.sensors.power_w = median(watts);

  // A reason can flicker up once while the clock changes, so it must be seen twice.
  std::uint64_t seen = 0;
  for (const Slice& slice : slices_) {
    settled.sensors.temperature_c =
        std::max(settled.sensors.temperature_c, slice.sensors.temperature_c);
    if (!slice.sensors.throttle) continue;
    settled.sensors.throttle =
        settled.sensors.throttle.value_or(0) | (seen & *slice.sensors.throttle);
    seen |= *slice.sensors.throttle;
  }
  return settled;
}

double Endurance::slowest_second() const {
  double slowest = 0;
  double seconds = 0;
  double launches = 0;
  auto oldest = slices_.begin();
  for (const Slice& slice : slices_) {
    seconds += slice.timing.seconds;
    launches += slice.launches;
    for (; seconds - oldest->timing.seconds >= 1; ++oldest) {
      seconds -= oldest->timing.seconds;
      launches -= oldest->launches;
    }
    if (seconds >= 1 || &slice == &slices_.back()) slowest = std::max(slowest, seconds / launches);
  }
  return slowest;
}

}  // namespace gemmflops
