#include "measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/timing/choice.hpp"
#include "measure/timing/forecast.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {

constexpr StopRule kGpuRule{.fixed_count = {}, .patience_seconds = 0.5, .least_count = 3};
constexpr StopRule kCpuRule{.fixed_count = {}, .patience_seconds = 2, .least_count = 1};

void Trial::attempt(void (Trial::*step)()) {
  try {
    (this->*step)();
  } catch (const WrongResult& error) {
    fail(status::kWrong, error.what());
    outcome_.verdict = referee_.verdict();
  } catch (const Unsupported& error) {
    fail(status::kUnsupported, error.what());
  } catch (const OutOfMemory& error) {
    fail(status::kOutOfMemory, std::string("no room for its scratch: ") + error.what());
  } catch (const std::exception& error) {
    if (!runner_.device().usable()) throw;
    fail(status::kError, error.what());
  }
}

void Trial::start() {
  const Case& job = runner_.job;
  const Method& method = *job.method;
  candidates_ = runner_.prepare(job.problem);
  outcome_.variant = candidates_.at(0).variant;
  outcome_.emulation = candidates_[0].emulation;
  outcome_.notes = candidates_[0].caveat;
  const double forecast = method.once ? 0 : forecast_seconds(runner_);
  if (forecast > method.max_seconds) {
    return fail(status::kTooSlow, too_slow_reason(forecast, method.max_seconds));
  }
  runner_.expected_seconds = forecast;

  const Recording bare = runner_.record(candidates_[0].launch, 1, Replay::kDirect);
  const double seconds = referee_.run_on_new_inputs(bare, job.fill);
  // A first launch that is far over its forecast has spent its time on loading code. On a CPU the
  // forecast itself can be several times short, as its probes fit the cache.
  const bool slow =
      seconds > kSlowLaunchSeconds && seconds < (runner_.on_gpu() ? 3 : 10) * forecast;
  // Going on takes at least one sample and one run for its check.
  const bool no_time = 3 * seconds > method.max_seconds || (!runner_.on_gpu() && !method.samples &&
                                                            seconds > kCpuRule.patience_seconds);
  const bool only_launch = method.once || (slow && no_time && !method.sustain_seconds);
  referee_.check(bare, job.fill, only_launch ? kCheckSeconds : kQuickCheckSeconds);
  if (!only_launch) return record_timed_batch(slow ? std::optional(seconds) : std::nullopt);
  if (method.once) return;
  outcome_.reading = {seconds, std::nullopt, 1, std::nullopt};
  append_item(outcome_.notes,
              "timed on one launch, as it is slow; --samples and --max-time allow more");
  referee_.check_on_normal_data_if_zeros(bare);
}

void Trial::record_timed_batch(std::optional<double> slow_seconds) {
  if (candidates_.size() > 1 && !sort_by_speed(runner_, candidates_)) {
    append_item(outcome_.notes, "--max-time left some candidates untried");
  }
  outcome_.variant = candidates_[0].variant;
  // One launch alone reads too long, by the timer's own cost, so the count is found in two steps.
  timed_ = runner_.record(candidates_[0].launch, 1);
  double batch_seconds = slow_seconds.value_or(0);
  for (int step = 0; step < 2 && !slow_seconds; ++step) {
    batch_seconds = runner_.run_and_rest(*timed_.batch).seconds;
    const int launches = runner_.launches_per_sample(batch_seconds / timed_.launches);
    if (launches == timed_.launches) break;
    timed_ = runner_.record(candidates_[0].launch, launches);
  }
  StopRule rule = runner_.on_gpu() ? kGpuRule : kCpuRule;
  rule.fixed_count = runner_.job.method->samples;
  rule.limit_seconds = runner_.job.method->max_seconds - runner_.spent_seconds - batch_seconds;
  sampler_.emplace(rule);
}

void Trial::sample() {
  if (!sampler_) return;
  if (runner_.job.method->sustain_seconds) {
    const Settled& settled = outcome_.settled.emplace(sustain(runner_, referee_, timed_));
    outcome_.reading = settled.reading;
    if (!settled.bits_vary) return;
    return append_item(outcome_.notes, "its last bits vary, so it was checked once a second");
  }
  const Stopwatch wall;
  const Timing timing = runner_.run_and_rest(*timed_.batch);
  sampler_->add(timing, std::max(wall.seconds(), timing.seconds));
  if (sampler_->done()) outcome_.reading = sampler_->reading(timed_.launches);
}

void Trial::finish() {
  if (sampler_ && outcome_.reading) {
    if (const auto caveat = timed_.batch->caveat()) append_item(outcome_.notes, *caveat);
    if (runner_.job.method->samples > outcome_.reading->samples) {
      append_item(outcome_.notes, "--max-time cut the samples short");
    }
    referee_.check_timed(candidates_[0].launch, timed_, outcome_.reading->seconds);
  }
  if (!outcome_.reason) outcome_.verdict = referee_.verdict();
}

void Trial::fail(const char* status, std::string reason) {
  outcome_ = {status, std::move(reason), {}, outcome_.variant, outcome_.emulation};
  sampler_.reset();
}

}  // namespace gemmflops
