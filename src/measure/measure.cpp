#include "measure/measure.hpp"

#include <algorithm>
#include <list>

#include "kernels/registry.hpp"
#include "measure/check/limits.hpp"
#include "measure/trial.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

using Outcomes = std::map<std::string, Outcome>;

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
                   const Announce& announce, Outcomes& outcomes) {
  const auto fill = [&](int launches) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, launches);
  };
  std::list<Trial> trials;
  for (const Kernel* kernel : group) {
    trials.emplace_back(Runner{*kernel, job, workload, announce}, outcomes[kernel->name]);
  }
  while (!trials.empty()) {
    for (Trial& trial : trials) {
      fill(1);
      while (trial.stage() == Stage::kStart) trial.advance(Stage::kStart);
    }
    if (trials.size() > 1) fill(workload.most_launches());
    for (Trial& trial : trials) trial.advance(Stage::kSustain);
    take_samples(trials, workload.device());
    for (Trial& trial : trials) trial.advance(Stage::kFinish);
    trials.remove_if([](const Trial& trial) { return trial.stage() == Stage::kDone; });
  }
}

void measure_kernels(std::span<const Kernel* const> kernels, const Case& job, Device& device,
                     const Announce& announce, Outcomes& outcomes) {
  const auto fail_all = [&](const char* status, const std::string& reason) {
    for (const Kernel* kernel : kernels) outcomes[kernel->name] = {status, reason};
  };
  if (const auto reason = why_uncheckable(job.problem, job.fill)) {
    return fail_all(status::kUnsupported, *reason);
  }
  try {
    Workload workload(device, job);
    // On the CPU, one kernel's spinning threads would slow the next, so each runs alone.
    const std::size_t together = device.info().kind == DeviceKind::kGpu ? kernels.size() : 1;
    for (std::size_t i = 0; i < kernels.size(); i += together)
      measure_group(kernels.subspan(i, together), job, workload, announce, outcomes);
    if (!job.method->transfers || job.method->once) return;
    announce("", kOwnWorkSeconds);
    const auto seconds = device.time_transfers(job.problem, workload.operands(1).at(0));
    for (const Kernel* kernel : kernels) outcomes[kernel->name].transfer_seconds = seconds;
  } catch (const OutOfMemory& error) {
    fail_all(status::kOutOfMemory, error.what());
  }
}

Refusal why_not(const Kernel* kernel, const Problem& problem, const DeviceInfo& device) {
  if (kernel == nullptr) {
    return device.kind == DeviceKind::kCpu ? "this kernel runs on a GPU; use --device 0"
                                           : "this kernel runs on the CPU; use --device cpu";
  }
  return kernel->support.refusal(problem, device);
}

}  // namespace

std::vector<Row> measure_case(const Case& job, Device& device, std::span<const Kernel> kernels,
                              const Faults& faults, const Announce& announce) {
  announce("", kOwnWorkSeconds);
  Outcomes outcomes;
  std::vector<const Kernel*> runnable;
  for (const std::string& name : job.method->kernels) {
    const Kernel* kernel = find_kernel(kernels, name, device.info().kind);
    if (faults.contains(name)) {
      outcomes[name] = {status::kError, faults.at(name)};
    } else if (const Refusal refusal = why_not(kernel, job.problem, device.info())) {
      outcomes[name] = {status::kUnsupported, *refusal};
    } else {
      runnable.push_back(kernel);
    }
  }
  if (!runnable.empty()) measure_kernels(runnable, job, device, announce, outcomes);

  announce("", kOwnWorkSeconds);
  std::vector<Row> rows;
  for (const std::string& name : job.method->kernels) {
    rows.push_back(make_row(job, name, outcomes.at(name), device));
  }
  add_speedups(rows, *job.method);
  return rows;
}

}  // namespace gemmflops
