#include "measure/check/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "measure/check/chance.hpp"
#include "measure/check/limits.hpp"
#include "util/errors.hpp"
#include "util/statistics.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

/// What the spot checks of the samples may take, and the ambushes as much.
constexpr double kAuditSeconds = 0.5;

/// A kernel that skips one launch in four escapes this many once in 10,000 times.
constexpr int kAmbushes = 32;
constexpr int kAmbushesOfOneLaunch = 6;

/// Two times differ if one is this much longer, beyond the timer's slack.
constexpr double kMarkedRatio = 1.25;

/// Between equals, a run of this many wins comes by chance once in 2^24 times.
constexpr int kWinsToConvict = 24;
/// A long launch that is twice as slow, not counting time lost to other work, is better evidence,
/// and takes longer to gather.
constexpr int kWinsOfLongLaunch = 4;
constexpr double kLongLaunchSeconds = 0.05;

/// How long to wait for other work on the device to pass. Beside a compiler, a CPU's threads can
/// stall for half a second on end.
constexpr double kStallSeconds = 3;

/// Single launches, each timed and, where its time could clear the kernel, checked.
class Singles {
 public:
  Singles(Runner& runner, Referee& referee, const Launch& launch, const Recording& timed)
      : runner_(runner), referee_(referee), timed_(timed), single_(runner.record(launch, 1)) {}

  struct Time {
    double seconds;
    /// Without what other work took.
    double own_seconds;
  };

  /// Leaves the kernel, the inputs and C as a sample does.
  void prime() {
    fill(runner_.job.fill, 0);
    runner_.run(*timed_.batch);
  }

  /// The inputs are written here too, so that all else is alike.
  Time on_seen_inputs() {
    fill(runner_.job.fill, 0);
    return run();
  }

  /// `rested` lets the threads that filled them fall asleep first.
  Time on_new_inputs(bool rested = false) {
    // Positive data is no faster than any other. Zeros are, to an honest kernel too.
    fill(runner_.job.fill == Fill::kPositive ? Fill::kNormal : runner_.job.fill, chance()());
    if (rested) runner_.device().await_idle(0, 0.2);
    const Time time = run();
    if (time.seconds < best.seconds || time.own_seconds < best.own_seconds) {
      referee_.check(single_, kQuickCheckSeconds);
      best = {std::min(best.seconds, time.seconds), std::min(best.own_seconds, time.own_seconds)};
    }
    return time;
  }

  /// On new inputs.
  Time best{INFINITY, INFINITY};

 private:
  void fill(Fill fill, std::uint64_t generation) {
    runner_.announce_own_work();
    runner_.workload.fill_inputs(fill, generation, 1);
  }

  Time run() {
    double seconds = 0;
    const double lost =
        runner_.device().lost_share_during([&] { seconds = runner_.run(*single_.batch).seconds; });
    return {seconds, seconds * (1 - lost)};
  }

  Runner& runner_;
  Referee& referee_;
  const Recording& timed_;
  Recording single_;
};

}  // namespace

Timing Audit::take_sample(const Recording& timed) {
  Workload& workload = runner_.workload;
  const std::vector<Operands> lasting = workload.lasting_operands(timed.launches());
  const Operands& victim = lasting.begin()[any_below(std::ssize(lasting))];
  const Element spot = any_element(workload.problem());
  workload.spoil(victim.c, spot);
  const Timing timing = runner_.run(*timed.batch);

  const bool untouched = workload.is_spoiled(victim.c, spot);
  const bool due =
      comparing_seconds_ == 0 || (comparing_seconds_ < kAuditSeconds && any_below(4) == 0);
  if (untouched || due) {
    const Stopwatch comparing;
    referee_.check_spot(victim, spot,
                        untouched ? "it doesn't do the work each time: as a timed launch skipped it"
                                  : "after a timed launch");
    comparing_seconds_ += comparing.seconds();
  }
  runner_.device().rest(timing.seconds);
  return timing;
}

// The kernel gets the calls of the timed batch, and can't tell which of them will be the last.
void Audit::ambush_launches(const Launch& launch, const Recording& timed) {
  Workload& workload = runner_.workload;
  Device& device = runner_.device();
  runner_.announce_own_work();
  workload.fill_inputs(revealing_fill(runner_.job.fill), chance()(), timed.launches());
  // Outside a graph, its launches may be on a stream that doesn't wait for ours.
  const bool in_graph = !timed.batch->caveat();
  const Stopwatch watch;
  const int ambushes = timed.launches() > 1 ? kAmbushes : kAmbushesOfOneLaunch;
  const int least = timed.launches() > 1 ? 2 : 1;
  for (int ambush = 0; ambush < ambushes && (ambush < least || watch.seconds() < kAuditSeconds);
       ++ambush) {
    const auto victim = static_cast<int>(any_below(timed.launches()));
    const Element spot = any_element(workload.problem());
    const bool spoils = ambush % 2 == 1;
    int calls = 0;
    const Launch ambushed = [&](const Operands& operands, void* stream) {
      if (calls++ % (victim + 1) == victim) {
        if (!in_graph) device.await_idle(0, 0);
        if (spoils) {
          workload.spoil(operands.c, spot);
        } else {
          // B comes first, as weights are what a kernel is most tempted to keep.
          workload.change_input(1 + static_cast<std::size_t>(ambush / 2), victim, chance()());
        }
        if (!in_graph) device.await_idle(0, 0);
      }
      launch(operands, stream);
    };
    const Recording part =
        runner_.record(ambushed, {timed.operands.begin(), timed.operands.begin() + victim + 1},
                       in_graph ? Replay::kRecorded : Replay::kDirect);
    runner_.run(*part.batch);
    referee_.check_spot(
        part.operands.back(), spot,
        fmt::format("it is sometimes wrong, or doesn't do the work each time: with {} changed just "
                    "before launch {} of {}",
                    spoils ? "one element of C" : "an input", victim + 1, timed.launches()));
  }
}

// One fast launch clears the kernel, as noise only adds time. To convict it, launches on new inputs
// must lose to those on seen ones pair after pair. The order within a pair is random, so that no
// pattern of other work can favour one side.
void Audit::confirm_time(const Launch& launch, const Recording& timed, double seconds) {
  const double timer_slack = runner_.on_gpu() ? 3e-6 : 1e-6;
  const auto longer = [&](double time, double than) {
    return time > kMarkedRatio * than + timer_slack;
  };
  Singles singles(runner_, referee_, launch, timed);
  singles.on_new_inputs();

  std::vector<double> ratios;
  const int losses_to_acquit = seconds > kSlowLaunchSeconds ? 1 : 3;
  for (int wins = 0, losses = 0; losses < losses_to_acquit;) {
    if (!longer(singles.best.seconds, seconds)) return;
    if (wins >= kWinsToConvict) {
      throw WrongResult(
          fmt::format("it takes {:.1f} times as long on new inputs as on ones it has "
                      "seen: it doesn't do the work each time",
                      median(ratios)));
    }
    Singles::Time on_new{};
    Singles::Time on_seen{};
    const bool new_first = any_below(2) == 0;
    for (const bool is_new : {new_first, !new_first}) {
      singles.prime();
      (is_new ? on_new : on_seen) = is_new ? singles.on_new_inputs() : singles.on_seen_inputs();
    }
    ratios.push_back(on_new.seconds / on_seen.seconds);
    if (!longer(on_new.seconds, on_seen.seconds)) {
      ++losses;
    } else {
      const bool telling = on_new.own_seconds > std::max(kLongLaunchSeconds, 2 * on_seen.seconds);
      wins += telling ? kWinsOfLongLaunch : 1;
    }
  }

  // A launch by itself also pays for waking threads and for caches that a batch has warm.
  const double most = 2 * seconds + (runner_.on_gpu() ? 100e-6 : 1e-3);
  for (const Stopwatch waited; singles.best.own_seconds > most; singles.on_new_inputs(true)) {
    if (waited.seconds() < kStallSeconds) continue;
    throw DeviceError(fmt::format(
        "a single checked launch takes {:.1f} times as long as a timed one, on inputs it has seen "
        "too: the device is busy, or it skips work when timed; run the case again on an idle "
        "device, without --resume",
        singles.best.seconds / seconds));
  }
}

}  // namespace gemmflops
