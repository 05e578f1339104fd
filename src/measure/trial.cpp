#include "measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "measure/timing/choice.hpp"
#include "measure/timing/forecast.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {

constexpr StopRule kGpuRule{.fixed_count = {}, .patience_seconds = 0.5, .least_count = 3};
constexpr StopRule kCpuRule{.fixed_count = {}, .patience_seconds = 1.5, .least_count = 1};

void Trial::advance(Stage stage) {
  if (stage != stage_) return;
  try {
    if (stage == Stage::kStart) start();
    if (stage == Stage::kSample) sample();
    if (stage == Stage::kSustain) run_sustained();
    if (stage == Stage::kFinish) finish();
  } catch (const WrongResult& error) {
    fail(status::kWrong, error.what(), error.verdict);
  } catch (const std::exception&) {
    const Outcome failure = outcome_of_exception(runner_.device());
    fail(failure.status, failure.reason.value_or(""));
  }
}

bool Trial::prepare() {
  const Method& method = *runner_.job.method;
  std::vector<Launcher> candidates = runner_.prepare(runner_.job.problem);
  outcome_.variant = candidates.at(0).variant;
  outcome_.emulation = candidates[0].emulation;
  const double forecast = method.once ? 0 : forecast_seconds(runner_);
  if (forecast > method.max_seconds) {
    fail(status::kTooSlow, too_slow_reason(forecast, method.max_seconds));
    return false;
  }
  runner_.expected_seconds = forecast;
  runner_.let_compile(runner_.job.problem, candidates[0].launch,
                      runner_.workload.operands(1).at(0));
  candidates_ = std::move(candidates);
  return true;
}

void Trial::start() {
  if (candidates_.empty() && !prepare()) return;
  const Method& method = *runner_.job.method;
  const Recording bare = runner_.record(candidates_[0].launch, 1, Replay::kDirect);
  referee_.renew_inputs(bare, runner_.job.fill);
  double seconds = 0;
  const auto launch = [&] { seconds = runner_.run(*bare.batch).seconds; };
  // A slow launch may be the only one that is timed.
  if (runner_.expected_seconds > kSlowLaunchSeconds / 10) {
    runner_.watch(launch);
  } else {
    launch();
  }
  // A first launch that is far over its forecast has spent its time on loading code. On a CPU the
  // forecast itself can be several times short, as its probes fit the cache.
  const bool slow = seconds > kSlowLaunchSeconds &&
                    seconds < (runner_.on_gpu() ? 3 : 10) * runner_.expected_seconds;
  // Going on takes at least one sample and one run for its check.
  const bool no_time = 3 * seconds > method.max_seconds || (!runner_.on_gpu() && !method.samples &&
                                                            seconds > kCpuRule.patience_seconds);
  const bool only_launch = method.once || (slow && no_time && !method.sustain_seconds);
  outcome_.verdict = referee_.check(bare, only_launch ? kCheckSeconds : kQuickCheckSeconds);
  if (!only_launch) return record_timed_batch(slow ? std::optional(seconds) : std::nullopt);
  if (!method.once) {
    outcome_.reading = {seconds, std::nullopt, 1, std::nullopt};
    append_item(outcome_.notes,
                "timed on one launch, as it is slow; --samples and --max-time allow more");
  }
  referee_.check_on_revealing_data(bare);
  conclude();
}

void Trial::record_timed_batch(std::optional<double> slow_seconds) {
  const Method& method = *runner_.job.method;
  if (candidates_.size() > 1 && !std::exchange(ranked_, true) &&
      !sort_by_speed(runner_, candidates_)) {
    append_item(notes_on_choice_, "--max-time left some candidates untried");
  }
  // One launch alone reads too long, by the timer's own cost, so the count is found in two steps.
  timed_ = runner_.record(candidates_[0].launch, 1);
  double batch_seconds = slow_seconds.value_or(0);
  for (int step = 0; step < 2 && !slow_seconds; ++step) {
    batch_seconds = runner_.run_and_rest(*timed_.batch).seconds;
    const int launches = runner_.launches_per_sample(batch_seconds / timed_.launches());
    if (launches == timed_.launches()) break;
    timed_ = runner_.record(candidates_[0].launch, launches);
  }
  StopRule rule = runner_.on_gpu() ? kGpuRule : kCpuRule;
  rule.fixed_count = method.samples;
  rule.limit_seconds = method.max_seconds - runner_.spent_seconds - batch_seconds;
  sampler_ = Sampler(rule);
  runner_.lost = {};
  stage_ = method.sustain_seconds ? Stage::kSustain : Stage::kSample;
}

void Trial::sample() {
  const Stopwatch wall;
  const Timing timing =
      runner_.kernel.is_plugin ? audit_.take_sample(timed_) : runner_.run_and_rest(*timed_.batch);
  sampler_.add(timing, std::max(wall.seconds(), timing.seconds));
  if (!sampler_.done()) return;
  outcome_.reading = sampler_.reading(timed_.launches());
  if (runner_.job.method->samples > sampler_.count()) {
    append_item(outcome_.notes, "--max-time cut the samples short");
  }
  stage_ = Stage::kFinish;
}

void Trial::run_sustained() {
  const Settled& settled = outcome_.settled.emplace(sustain(runner_, referee_, timed_));
  outcome_.reading = settled.reading;
  if (settled.bits_vary) {
    append_item(outcome_.notes, "its last bits vary, so it was checked once a second");
  }
  stage_ = Stage::kFinish;
}

void Trial::finish() {
  if (const auto caveat = timed_.batch->caveat()) append_item(outcome_.notes, *caveat);
  referee_.run_on_new_inputs(timed_, runner_.job.fill);
  outcome_.verdict = referee_.check(timed_, kCheckSeconds);
  referee_.check_on_revealing_data(timed_);
  if (runner_.kernel.is_plugin && outcome_.reading) {
    outcome_.footprint = footprint_of(*timed_.batch, timed_.launches());
    audit_.ambush_launches(candidates_[0].launch, timed_);
    referee_.check_speed_is_possible(outcome_.reading->seconds);
    audit_.confirm_time(candidates_[0].launch, timed_, outcome_.reading->seconds);
  }
  conclude();
}

void Trial::conclude() {
  if (outcome_.reading) {
    referee_.check_speed_is_possible(outcome_.reading->seconds);
    outcome_.lost_share = runner_.lost.share();
  }
  const Launcher& chosen = candidates_[0];
  outcome_.variant = chosen.variant;
  outcome_.emulation = chosen.emulation;
  outcome_.vector_bits = chosen.vector_bits;
  for (const Text& note : {chosen.caveat, notes_on_choice_}) {
    if (note) append_item(outcome_.notes, *note);
  }
  stage_ = Stage::kDone;
}

void Trial::fail(const char* status, std::string reason, std::optional<Verdict> verdict) {
  Outcome failure{status, std::move(reason), {}, outcome_.variant, outcome_.emulation};
  failure.verdict = std::move(verdict);
  const auto is_wrong = [](const Outcome& of) {
    return of.status == std::string_view(status::kWrong);
  };
  if (!candidates_.empty()) {
    failure.variant = candidates_[0].variant;
    failure.emulation = candidates_[0].emulation;
    append_item(notes_on_choice_, fmt::format("{} {}, and was passed over", candidates_[0].variant,
                                              is_wrong(failure) ? "was wrong" : "failed"));
    timed_ = {};
    candidates_.erase(candidates_.begin());
  }
  if (!worst_failure_ || (is_wrong(failure) && !is_wrong(*worst_failure_)))
    worst_failure_ = failure;
  outcome_ = candidates_.empty() ? *worst_failure_ : Outcome{};
  stage_ = candidates_.empty() ? Stage::kDone : Stage::kStart;
}

}  // namespace gemmflops
