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

/// The kernels take their samples in turn, so that a drift in temperature or clock meets them all
/// alike. Other work on the device is looked for after each stretch of rounds.
void take_samples(std::list<Trial>& trials, Device& device) {
  constexpr int kRoundsPerStretch = 16;
  const auto is_sampling = [](const Trial& trial) { return trial.stage() == Stage::kSample; };
  while (std::ranges::any_of(trials, is_sampling)) {
    std::vector<Trial*> sampling;
    for (Trial& trial : trials) {
      if (is_sampling(trial)) sampling.push_back(&trial);
    }
    const Stopwatch stretch;
    const double share = device.lost_share_during([&] {
      for (int round = 0; round < kRoundsPerStretch; ++round) {
        for (Trial* trial : sampling) trial->advance(Stage::kSample);
      }
    });
    for (Trial* trial : sampling) trial->count_lost(share, stretch.seconds());
  }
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
    for (Trial& trial : trials) {
      fill(1);
      while (trial.stage() == Stage::kStart) trial.advance(Stage::kStart);
    }
    if (trials.size() > 1) fill(workload.most_launches());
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
    // On the CPU, one kernel's spinning threads would slow the next, so each runs alone.
    const std::size_t together = device.info().kind == DeviceKind::kGpu ? kernels.size() : 1;
    for (std::size_t i = 0; i < kernels.size(); i += together)
      measure_group(std::span(kernels).subspan(i, together), job, workload, announce, lineup);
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
