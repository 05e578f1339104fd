#include "measure/measure.hpp"

#include <algorithm>
#include <list>

#include "measure/check/limits.hpp"
#include "measure/lineup.hpp"
#include "measure/trial.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

using Stage = Trial::Stage;

/// Other work on the device is looked for meanwhile.
void sample_watched(std::span<Trial* const> trials, Device& device,
                    const std::function<void()>& sample) {
  const Stopwatch stretch;
  const double share = device.lost_share_during(sample);
  for (Trial* trial : trials) trial->count_lost(share, stretch.seconds());
}

void take_short_turns(std::span<Trial* const> trials, Device& device) {
  constexpr int kRoundsPerStretch = 16;
  sample_watched(trials, device, [&] {
    for (int round = 0; round < kRoundsPerStretch; ++round) {
      for (Trial* trial : trials) trial->advance(Stage::kSample);
    }
  });
}

/// A library's threads spin after its last call, and would slow the next kernel. So each turn
/// waits for them, and is long enough to repay that.
void take_long_turns(std::span<Trial* const> trials, Device& device) {
  constexpr double kTurnSeconds = 0.2;
  constexpr double kMostSpinSeconds = 0.2;
  for (Trial* const& trial : trials) {
    device.await_idle(0, kMostSpinSeconds);
    sample_watched({&trial, 1}, device, [&] {
      const double end = trial->sampled_seconds() + kTurnSeconds;
      while (trial->stage() == Stage::kSample && trial->sampled_seconds() < end)
        trial->advance(Stage::kSample);
    });
  }
}

/// The kernels take their samples in turn, so that a drift in temperature, clock or a neighbour's
/// load meets them all alike.
void take_samples(std::list<Trial>& trials, Device& device) {
  const bool share_cores = device.info().kind == DeviceKind::kCpu && trials.size() > 1;
  while (true) {
    std::vector<Trial*> sampling;
    for (Trial& trial : trials) {
      if (trial.stage() == Stage::kSample) sampling.push_back(&trial);
    }
    if (sampling.empty()) return;
    (share_cores ? take_long_turns : take_short_turns)(sampling, device);
  }
}

/// How many of the first kernels are timed together. On the CPU a plugin runs alone, as it may
/// leave threads behind that write to C.
std::size_t group_size(std::span<const Kernel* const> kernels, const Device& device) {
  if (device.info().kind == DeviceKind::kGpu) return kernels.size();
  const auto built_in = std::ranges::find_if(kernels, &Kernel::is_plugin) - kernels.begin();
  return std::max<std::size_t>(1, static_cast<std::size_t>(built_in));
}

/// The kernels of a group are timed together, on the same inputs.
void measure_group(std::span<const Kernel* const> group, const Case& job, Workload& workload,
                   const Announce& announce, Lineup& lineup) {
  const auto fill = [&](int launches) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, launches);
  };
  std::list<Trial> trials;
  for (const Kernel* kernel : group) {
    trials.emplace_back(Runner{*kernel, job, workload, announce}, lineup.outcome_of(*kernel));
  }
  while (!trials.empty()) {
    int longest_batch = 1;
    for (Trial& trial : trials) {
      fill(1);
      while (trial.stage() == Stage::kStart) trial.advance(Stage::kStart);
      longest_batch = std::max(longest_batch, trial.timed_launches());
    }
    if (trials.size() > 1) fill(longest_batch);
    // The audit looks at any C's gaps, which may be unmarked or spoiled by a kernel that has
    // failed.
    if (job.problem.c().has_gaps()) workload.poison_outputs(workload.most_launches());
    for (Trial& trial : trials) trial.advance(Stage::kSustain);
    take_samples(trials, workload.device());
    for (Trial& trial : trials) trial.advance(Stage::kFinish);
    trials.remove_if([](const Trial& trial) { return trial.stage() == Stage::kDone; });
  }
}

void measure_kernels(Lineup& lineup, const Case& job, Device& device, const Announce& announce) {
  if (const auto reason = why_uncheckable(job.problem, job.fill))
    return lineup.fail_the_rest(status::kUnsupported, *reason);
  std::vector<const Kernel*> kernels;
  try {
    Workload workload(device, job);
    kernels = lineup.resolve(announce);
    for (std::span<const Kernel* const> rest = kernels; !rest.empty();) {
      const std::size_t together = group_size(rest, device);
      measure_group(rest.first(together), job, workload, announce, lineup);
      rest = rest.subspan(together);
    }
    if (!job.method->transfers || job.method->once) return;
    announce("", kOwnWorkSeconds);
    const auto seconds = device.time_transfers(job.problem, workload.operands(1).at(0));
    for (const Kernel* kernel : kernels) lineup.outcome_of(*kernel).transfer_seconds = seconds;
  } catch (const OutOfMemory& error) {
    for (const Kernel* kernel : kernels)
      lineup.outcome_of(*kernel) = {status::kOutOfMemory, error.what()};
    lineup.fail_the_rest(status::kOutOfMemory, error.what());
  }
}

}  // namespace

std::vector<Row> measure_case(const Case& job, Device& device, std::span<const Kernel> kernels,
                              const Faults& faults, const Announce& announce) {
  announce("", kOwnWorkSeconds);
  Lineup lineup(job, device, kernels, faults);
  if (lineup.has_work()) measure_kernels(lineup, job, device, announce);
  announce("", kOwnWorkSeconds);
  return lineup.rows();
}

}  // namespace gemmflops
