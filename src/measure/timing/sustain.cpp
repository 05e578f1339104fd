#include "measure/timing/sustain.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <span>

#include "util/statistics.hpp"

namespace gemmflops {

void Endurance::add(const Timing& timing, double launches, const Sensors& sensors) {
  slices_.push_back({timing, launches, sensors});
  seconds_ += timing.seconds;
}

Settled Endurance::settled() const {
  std::vector<Timing> timings;
  std::vector<double> watts;
  for (const Slice& slice : std::span(slices_).subspan(slices_.size() / 2)) {
    timings.push_back({slice.timing.seconds / slice.launches, slice.timing.clock_mhz});
    if (slice.sensors.power_w) watts.push_back(*slice.sensors.power_w);
  }
  Settled settled;
  settled.reading = summarise(timings, 1);
  settled.slowest_seconds = std::max(slowest_second(), settled.reading.seconds);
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

/// Long enough that the check after each slice leaves the load all but unbroken.
constexpr double kSliceSeconds = 0.1;

// A kernel gives the same bits each time, so a fingerprint stands in for the check of all but the
// first slice. One that doesn't is checked in earnest once a second.
Settled sustain(Runner& runner, Referee& referee, const Recording& timed) {
  Workload& workload = runner.workload;
  const double seconds = runner.job.method->sustain_seconds.value_or(0);
  double batch_seconds = referee.run_on_new_inputs(timed, runner.job.fill);
  referee.check(timed, kCheckSeconds);
  const std::uint64_t right = workload.fingerprint_outputs(timed.launches());
  bool bits_vary = false;
  Endurance endurance;
  const auto run_slice = [&](double check_at) {
    const int times =
        static_cast<int>(std::clamp(std::round(kSliceSeconds / batch_seconds), 1.0, 1e4));
    workload.poison_outputs(timed.launches());
    // The sensors are read while the card is at work.
    auto sensors = std::async(std::launch::async, &Device::read_sensors, &runner.device());
    const Timing timing = runner.run(*timed.batch, times);
    endurance.add(timing, static_cast<double>(times) * timed.launches(), sensors.get());
    batch_seconds = timing.seconds / times;

    const bool due = endurance.seconds() >= check_at;
    if (workload.fingerprint_outputs(timed.launches()) == right) {
      if (due && workload.restore_inputs()) throw WrongResult(kInputsChanged);
    } else if (due || !bits_vary) {
      referee.check(timed, bits_vary ? kQuickCheckSeconds : kCheckSeconds);
      bits_vary = true;
    }
  };
  while (endurance.seconds() < seconds) {
    const double check_at = std::min(endurance.seconds() + 1, seconds);
    runner.watch([&] {
      while (endurance.seconds() < check_at) run_slice(check_at);
    });
  }
  Settled settled = endurance.settled();
  settled.bits_vary = bits_vary;
  return settled;
}

}  // namespace gemmflops
