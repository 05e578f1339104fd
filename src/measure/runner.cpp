#include "measure/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "measure/just_in_time.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {

/// Added to a launch's time limit, for loading code and for a busy host.
constexpr double kGraceSeconds = 3;

std::vector<Launcher> Runner::prepare(const Problem& problem) const {
  // Libraries can take many seconds to load, or to compile for a new card.
  announce(kernel.name, kernel.is_plugin ? seconds_to_compile() : kOwnWorkSeconds);
  return kernel.prepare(problem, device());
}

double Runner::seconds_to_compile() const {
  const JustInTime* compiling = JustInTime::of(kernel);
  return std::max({job.method->max_seconds, 4 * expected_seconds,
                   compiling == nullptr ? 0 : compiling->seconds}) +
         kGraceSeconds;
}

void Runner::let_compile(const Problem& problem, const Launch& launch,
                         const Operands& operands) const {
  // `--once` has no time to keep it out of, and a profiler is to see one launch.
  if (JustInTime::of(kernel) == nullptr || std::isinf(job.method->max_seconds)) return;
  const Launch first = [&](const Operands& given, void* stream) {
    announce(kernel.name, seconds_to_compile());
    launch(given, stream);
    // What it has queued on a GPU is a launch like any other.
    announce_launch();
  };
  device().batch(problem, first, {operands}, Replay::kDirect)->run(false);
}

Recording Runner::record(const Launch& launch, int launches, Replay replay) {
  announce_own_work();
  workload.extend_inputs(launches);
  return record(launch, workload.operands(launches), replay);
}

Recording Runner::record(const Launch& launch, std::vector<Operands> operands, Replay replay) {
  announce_launch();
  return {device().batch(job.problem, launch, operands, replay), std::move(operands)};
}

int Runner::launches_per_sample(double launch_seconds) const {
  return static_cast<int>(
      std::clamp<double>(std::round(kSampleSeconds / launch_seconds), 1, workload.most_launches()));
}

Timing Runner::run(Batch& batch, std::optional<int> repeats) {
  announce_launch();
  const Timing timing = batch.run(job.cache == Cache::kCold && !repeats, repeats.value_or(1));
  if (!std::isfinite(timing.seconds) || timing.seconds <= 0) {
    throw DeviceError(fmt::format("the timer read {} s, so nothing was measured", timing.seconds));
  }
  spent_seconds += timing.seconds;
  return timing;
}

Timing Runner::run_and_rest(Batch& batch) {
  const Timing timing = run(batch);
  device().rest(timing.seconds);
  return timing;
}

void Runner::watch(const std::function<void()>& work) {
  const Stopwatch stopwatch;
  const double share = device().lost_share_during(work);
  lost.add(share, stopwatch.seconds());
}

void Runner::announce_launch() const {
  // A forecast can be well short, and a slow kernel must not be taken for a hung one.
  announce(kernel.name, std::max(job.method->max_seconds, 4 * expected_seconds) + kGraceSeconds);
}

}  // namespace gemmflops
