#include "measure/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <random>

#include "measure/endurance.hpp"
#include "measure/forecast.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr double kCheckSeconds = 1;
/// The first launch's check only weeds out. The timed batch gets the thorough one.
constexpr double kQuickCheckSeconds = 0.05;

constexpr StopRule kGpuRule{.fixed_count = {}, .patience_seconds = 0.5, .least_count = 3};
constexpr StopRule kCpuRule{.fixed_count = {}, .patience_seconds = 2, .least_count = 1};

/// Added to a launch's time limit, for loading code and for a busy host.
constexpr double kGraceSeconds = 3;

/// A launch this long is a sample by itself, and needs no warming up.
constexpr double kSlowLaunchSeconds = 0.01;

/// How long the check waits for other work on the device to pass. Beside a compiler, a CPU's
/// threads can stall for half a second on end.
constexpr double kStallSeconds = 3;

constexpr int kRoundsToChoose = 5;

/// Long enough that the check after each slice leaves the load all but unbroken.
constexpr double kSliceSeconds = 0.1;

}  // namespace

Trial::Trial(const Kernel& kernel, const Case& job, Workload& workload, const Announce& announce)
    : kernel_(kernel),
      job_(job),
      method_(*job.method),
      workload_(workload),
      device_(workload.device()),
      announce_(announce) {}

void Trial::start() {
  announce_preparing();
  std::vector<Launcher> candidates = kernel_.prepare(job_.problem, device_);
  launcher_ = candidates.at(0);
  outcome_.variant = launcher_.variant;
  outcome_.emulation = launcher_.emulation;
  outcome_.notes = launcher_.caveat;
  if (!method_.once) {
    forecast_seconds_ = forecast_seconds(job_.problem, method_.max_seconds,
                                         [this](const Problem& part) { return probe(part); });
    if (forecast_seconds_ > method_.max_seconds) {
      return fail(status::kTooSlow, fmt::format("one launch would take about {}; --max-time is {}",
                                                seconds_in_words(forecast_seconds_),
                                                seconds_in_words(method_.max_seconds)));
    }
  }

  const auto bare =
      device_.batch(job_.problem, launcher_.launch, workload_.operands(1), Replay::kDirect);
  const double first_seconds = run_on_new_inputs(*bare, 1, job_.fill);
  const bool on_gpu = device_.info().kind == DeviceKind::kGpu;
  // A first launch that is far over its forecast has spent its time on loading code. On a CPU the
  // forecast itself can be several times short, as its probes fit the cache.
  const bool slow =
      first_seconds > kSlowLaunchSeconds && first_seconds < (on_gpu ? 3 : 10) * forecast_seconds_;
  // Going on takes at least one sample and one run for its check.
  const bool no_time = 3 * first_seconds > method_.max_seconds ||
                       (!on_gpu && !method_.samples && first_seconds > kCpuRule.patience_seconds);
  const bool only_launch = method_.once || (slow && no_time && !method_.sustain_seconds);
  if (!passes_check(1, job_.fill, only_launch ? kCheckSeconds : kQuickCheckSeconds)) return;
  if (method_.once) return;
  if (only_launch) {
    outcome_.seconds = first_seconds;
    outcome_.samples = 1;
    append_item(outcome_.notes,
                "timed on one launch, as it is slow; --samples and --max-time allow more");
    check_on_normal_data_if_zeros(*bare, 1);
    return;
  }

  if (candidates.size() > 1) choose_fastest(candidates);
  // One launch alone reads too long, by the timer's own cost, so the count is found in two steps.
  batch_ = record(launcher_, launches_);
  double batch_seconds = first_seconds;
  for (int step = 0; step < 2 && !slow; ++step) {
    batch_seconds = run_and_rest(*batch_).seconds;
    const int launches = launches_per_sample(batch_seconds / launches_);
    if (launches == launches_) break;
    launches_ = launches;
    batch_ = record(launcher_, launches_);
  }
  StopRule rule = on_gpu ? kGpuRule : kCpuRule;
  rule.fixed_count = method_.samples;
  rule.limit_seconds = method_.max_seconds - spent_seconds_ - batch_seconds;
  sampler_.emplace(rule);
}

void Trial::sample() {
  const Stopwatch wall;
  const Timing timing = run_and_rest(*batch_);
  if (timing.clock_mhz) clocks_mhz_.push_back(*timing.clock_mhz);
  if (sampler_) sampler_->add(timing.seconds, std::max(wall.seconds(), timing.seconds));
}

// A kernel gives the same bits each time, so a fingerprint stands in for the check of all but the
// first slice. One that doesn't is checked in earnest once a second.
void Trial::sustain() {
  if (!sampler_) return;
  double batch_seconds = run_on_new_inputs(*batch_, launches_, job_.fill);
  if (!passes_check(launches_, job_.fill, kCheckSeconds)) return;
  const std::uint64_t right = workload_.fingerprint_outputs(launches_);
  bool repeats_its_bits = true;
  Endurance endurance;
  for (double checked_at = 0; endurance.seconds() < method_.sustain_seconds;) {
    const int times =
        static_cast<int>(std::clamp(std::round(kSliceSeconds / batch_seconds), 1.0, 1e4));
    workload_.poison_outputs(launches_);
    announce_launch();
    // The sensors are read while the card is at work.
    auto sensors = std::async(std::launch::async, [this] { return device_.read_sensors(); });
    const Timing timing = account_for(batch_->run_repeatedly(times));
    endurance.add(timing, static_cast<double>(times) * launches_, sensors.get());
    batch_seconds = timing.seconds / times;

    const bool same_bits = workload_.fingerprint_outputs(launches_) == right;
    const bool due =
        endurance.seconds() >= checked_at + 1 || endurance.seconds() >= method_.sustain_seconds;
    if (due) checked_at = endurance.seconds();
    if (same_bits) {
      if (due && workload_.restore_inputs()) return fail(status::kWrong, kInputsChanged);
    } else if (due || repeats_its_bits) {
      if (!passes_check(launches_, job_.fill,
                        repeats_its_bits ? kCheckSeconds : kQuickCheckSeconds))
        return;
      repeats_its_bits = false;
    }
  }
  outcome_.settled = endurance.settled();
  if (!repeats_its_bits)
    append_item(outcome_.notes, "its last bits vary, so it was checked once a second");
}

void Trial::finish() {
  if (!sampler_) return;
  if (const std::optional<Settled>& settled = outcome_.settled) {
    outcome_.seconds = settled->seconds;
    outcome_.noise = settled->noise;
    outcome_.samples = settled->slices;
    outcome_.clock_mhz = settled->clock_mhz;
  } else {
    outcome_.seconds = sampler_->median_seconds() / launches_;
    outcome_.noise = sampler_->noise();
    outcome_.samples = sampler_->count();
    if (!clocks_mhz_.empty()) outcome_.clock_mhz = median(clocks_mhz_);
  }
  if (const auto caveat = batch_->caveat()) append_item(outcome_.notes, *caveat);
  if (method_.samples > outcome_.samples) {
    append_item(outcome_.notes, "--max-time cut the samples short");
  }

  const double usual_seconds = outcome_.seconds.value_or(0) * launches_;
  if ((!kernel_.is_plugin || works_at_every_launch()) && is_as_fast_on_new_inputs(usual_seconds) &&
      passes_check(launches_, job_.fill, kCheckSeconds)) {
    check_on_normal_data_if_zeros(*batch_, launches_);
  }
}

void Trial::fail(const char* status, std::string reason) {
  Outcome failure = Outcome::failure(status, std::move(reason));
  failure.variant = outcome_.variant;
  failure.emulation = outcome_.emulation;
  if (status == std::string_view(status::kWrong)) failure.verdict = outcome_.verdict;
  outcome_ = failure;
  sampler_.reset();
}

// A part of the problem needs no more memory than the whole, so it runs on the same matrices.
std::optional<double> Trial::probe(const Problem& part) {
  if (kernel_.refusal && kernel_.refusal(part, device_.info())) return std::nullopt;
  try {
    announce_preparing();
    const auto batch = device_.batch(part, kernel_.prepare(part, device_).at(0).launch,
                                     workload_.operands(1), Replay::kDirect);
    // The first run may have loaded code.
    const double first = run(*batch).seconds;
    return first > 1 ? first : std::min(first, run(*batch).seconds);
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

// The winner is timed afresh afterwards: the best of many readings is biased in its favour.
void Trial::choose_fastest(std::vector<Launcher>& candidates) {
  const auto has_time = [&] { return spent_seconds_ < method_.max_seconds / 2; };
  const int launches = launches_per_sample(run_and_rest(*record(launcher_, 1)).seconds);

  std::vector<std::unique_ptr<Batch>> batches;
  std::vector<std::vector<double>> times;
  for (std::size_t i = 0; i < candidates.size() && (i == 0 || has_time()); ++i) {
    batches.push_back(record(candidates[i], launches));
    times.push_back({run_and_rest(*batches.back()).seconds});
  }
  const auto fastest = [&] { return std::ranges::min_element(times, {}, median); };
  for (int round = 1; round < kRoundsToChoose && has_time(); ++round) {
    const double hopeless = 1.5 * median(*fastest());
    for (std::size_t i = 0; i < batches.size(); ++i) {
      if (round > 1 && std::ranges::min(times[i]) > hopeless) continue;
      times[i].push_back(run_and_rest(*batches[i]).seconds);
    }
  }
  launcher_ = candidates[static_cast<std::size_t>(fastest() - times.begin())];
  outcome_.variant = launcher_.variant;
  if (batches.size() < candidates.size()) {
    append_item(outcome_.notes, "--max-time left some candidates untried");
  }
}

std::unique_ptr<Batch> Trial::record(const Launcher& launcher, int launches) {
  announce_(kernel_.name, kOwnWorkSeconds);
  workload_.extend_inputs(launches);
  announce_launch();
  return device_.batch(job_.problem, launcher.launch, workload_.operands(launches),
                       Replay::kRecorded);
}

int Trial::launches_per_sample(double launch_seconds) const {
  return static_cast<int>(std::clamp<double>(std::round(kSampleSeconds / launch_seconds), 1,
                                             workload_.most_launches()));
}

Timing Trial::run(Batch& batch) {
  announce_launch();
  return account_for(batch.run(job_.cache == Cache::kCold));
}

Timing Trial::account_for(const Timing& timing) {
  if (!std::isfinite(timing.seconds) || timing.seconds <= 0) {
    throw DeviceError(fmt::format("the timer read {} s, so nothing was measured", timing.seconds));
  }
  spent_seconds_ += timing.seconds;
  return timing;
}

Timing Trial::run_and_rest(Batch& batch) {
  const Timing timing = run(batch);
  device_.rest(timing.seconds);
  return timing;
}

double Trial::run_on_new_inputs(Batch& batch, int launches, Fill fill) {
  return run_on_inputs(batch, launches, fill, ++generation_);
}

double Trial::run_on_inputs(Batch& batch, int launches, Fill fill, std::uint64_t generation) {
  announce_(kernel_.name, kOwnWorkSeconds);
  workload_.fill_inputs(fill, generation, launches);
  workload_.poison_outputs(launches);
  return run(batch).seconds;
}

bool Trial::passes_check(int launches, Fill fill, double seconds) {
  const auto still_alive = [this] { announce_(kernel_.name, kOwnWorkSeconds); };
  still_alive();
  const Verdict verdict = verify_batch(workload_, launches, fill,
                                       {method_.verify_full ? INFINITY : seconds, still_alive});
  if (fill == job_.fill || verdict.fault) outcome_.verdict = verdict;
  if (verdict.fault) fail(status::kWrong, *verdict.fault);
  return !verdict.fault;
}

// A kernel that works only when its inputs change would pass the check with a speed it never had.
// Only a fast run on new inputs clears it. The runs on seen inputs just tell why none came.
bool Trial::is_as_fast_on_new_inputs(double usual_seconds) {
  constexpr std::size_t kLeastTries = 3;
  const double suspect = 4 * usual_seconds + 0.02;
  const double give_up_at = spent_seconds_ + kStallSeconds;
  std::vector<double> on_new;
  std::vector<double> on_seen;
  while (on_new.size() < kLeastTries || spent_seconds_ < give_up_at) {
    on_new.push_back(run_on_new_inputs(*batch_, launches_, job_.fill));
    if (on_new.back() <= suspect) return true;
    on_seen.push_back(run_on_inputs(*batch_, launches_, job_.fill, generation_));
  }
  if (const double ratio = median(on_new) / median(on_seen); ratio > 2) {
    fail_for_remembering(ratio);
  } else {
    fail(status::kError,
         fmt::format("it now takes {:.0f} times as long as when it was timed, on inputs it has "
                     "seen too: the device is busy; run the case again when it is idle, without "
                     "--resume",
                     median(on_new) / usual_seconds));
  }
  return false;
}

// In a batch, one launch that works hides among those that remember. So a plugin's single launch is
// also timed on new inputs and again on the same, with all else alike. Noise doesn't win every try.
bool Trial::works_at_every_launch() {
  const double seconds = outcome_.seconds.value_or(0);
  const double slack = device_.info().kind == DeviceKind::kGpu ? 10e-6 : 20e-6;
  const std::unique_ptr<Batch> single = record(launcher_, 1);
  double ratio = INFINITY;
  for (int attempt = 0; attempt < (seconds > kSlowLaunchSeconds ? 4 : 16); ++attempt) {
    // Not the next generation, which an earlier case of the same seed has shown it.
    const std::uint64_t unseen = std::random_device()();
    const double on_new = run_on_inputs(*single, 1, job_.fill, unseen);
    if (on_new <= 1.5 * seconds + slack) return true;
    const double on_seen = run_on_inputs(*single, 1, job_.fill, unseen);
    if (on_new <= 2 * on_seen + slack) return true;
    ratio = std::min(ratio, on_new / on_seen);
  }
  fail_for_remembering(ratio);
  return false;
}

void Trial::fail_for_remembering(double ratio) {
  fail(status::kWrong, fmt::format("it takes {:.0f} times as long on new inputs as on ones it has "
                                   "seen: it doesn't do the work each time",
                                   ratio));
}

// Any kernel that writes zeros would pass on zeros.
void Trial::check_on_normal_data_if_zeros(Batch& batch, int launches) {
  if (job_.fill != Fill::kZeros) return;
  run_on_new_inputs(batch, launches, Fill::kNormal);
  passes_check(launches, Fill::kNormal, kCheckSeconds);
}

void Trial::announce_preparing() {
  // Libraries can take many seconds to load, or to compile for a new card.
  announce_(kernel_.name,
            kernel_.is_plugin ? method_.max_seconds + kGraceSeconds : kOwnWorkSeconds);
}

void Trial::announce_launch() {
  // A forecast can be well short, and a slow kernel must not be taken for a hung one.
  announce_(kernel_.name, std::max(method_.max_seconds, 4 * forecast_seconds_) + kGraceSeconds);
}

}  // namespace gemmflops
