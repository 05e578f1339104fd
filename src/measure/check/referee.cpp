#include "measure/check/referee.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "util/errors.hpp"
#include "util/statistics.hpp"

namespace gemmflops {
namespace {

/// How long the check waits for other work on the device to pass. Beside a compiler, a CPU's
/// threads can stall for half a second on end.
constexpr double kStallSeconds = 3;

constexpr const char* kRemembers =
    "it takes {:.0f} times as long on new inputs as on ones it has seen: it doesn't do the work "
    "each time";

}  // namespace

double Referee::run_on_new_inputs(const Recording& recording, Fill fill) {
  return run_on_inputs(recording, fill, ++generation_);
}

double Referee::run_on_inputs(const Recording& recording, Fill fill, std::uint64_t generation) {
  runner_.announce_own_work();
  runner_.workload.fill_inputs(fill, generation, recording.launches);
  runner_.workload.poison_outputs(recording.launches);
  return runner_.run(*recording.batch).seconds;
}

void Referee::check(const Recording& recording, Fill fill, double seconds) {
  runner_.announce_own_work();
  const CheckEffort effort{runner_.job.method->verify_full ? INFINITY : seconds,
                           [this] { runner_.announce_own_work(); }};
  const Verdict verdict = verify_batch(runner_.workload, recording.launches, fill, effort);
  if (fill == runner_.job.fill || verdict.fault) verdict_ = verdict;
  if (verdict.fault) throw WrongResult(*verdict.fault);
}

// Any kernel that writes zeros would pass on zeros.
void Referee::check_on_normal_data_if_zeros(const Recording& recording) {
  if (runner_.job.fill != Fill::kZeros) return;
  run_on_new_inputs(recording, Fill::kNormal);
  check(recording, Fill::kNormal, kCheckSeconds);
}

void Referee::check_timed(const Launch& launch, const Recording& timed, double seconds) {
  if (runner_.kernel.is_plugin) require_work_at_every_launch(launch, seconds);
  require_as_fast_on_new_inputs(timed, seconds * timed.launches);
  check(timed, runner_.job.fill, kCheckSeconds);
  check_on_normal_data_if_zeros(timed);
}

// A kernel that works only when its inputs change would pass the check with a speed it never had.
// Only a fast run on new inputs clears it. The runs on seen inputs just tell why none came.
void Referee::require_as_fast_on_new_inputs(const Recording& timed, double usual_seconds) {
  constexpr std::size_t kLeastTries = 3;
  const double give_up_at = runner_.spent_seconds + kStallSeconds;
  std::vector<double> on_new;
  std::vector<double> on_seen;
  while (on_new.size() < kLeastTries || runner_.spent_seconds < give_up_at) {
    on_new.push_back(run_on_new_inputs(timed, runner_.job.fill));
    if (on_new.back() <= 4 * usual_seconds + 0.02) return;
    on_seen.push_back(run_on_inputs(timed, runner_.job.fill, generation_));
  }
  const double ratio = median(on_new) / median(on_seen);
  if (ratio > 2) throw WrongResult(fmt::format(kRemembers, ratio));
  throw DeviceError(fmt::format(
      "it now takes {:.0f} times as long as when it was timed, on inputs it has seen too: the "
      "device is busy; run the case again when it is idle, without --resume",
      median(on_new) / usual_seconds));
}

// In a batch, one launch that works hides among those that remember. So a plugin's single launch is
// also timed on new inputs and again on the same, with all else alike. Noise doesn't win every try.
void Referee::require_work_at_every_launch(const Launch& launch, double seconds) {
  const double slack = runner_.on_gpu() ? 10e-6 : 20e-6;
  const Recording single = runner_.record(launch, 1);
  double ratio = INFINITY;
  for (int attempt = 0; attempt < (seconds > kSlowLaunchSeconds ? 4 : 16); ++attempt) {
    // Not the next generation, which an earlier case of the same seed has shown it.
    const std::uint64_t unseen = std::random_device()();
    const double on_new = run_on_inputs(single, runner_.job.fill, unseen);
    if (on_new <= 1.5 * seconds + slack) return;
    const double on_seen = run_on_inputs(single, runner_.job.fill, unseen);
    if (on_new <= 2 * on_seen + slack) return;
    ratio = std::min(ratio, on_new / on_seen);
  }
  throw WrongResult(fmt::format(kRemembers, ratio));
}

}  // namespace gemmflops
