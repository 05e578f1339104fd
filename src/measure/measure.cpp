#include "measure/measure.hpp"

#include <algorithm>
#include <list>

#include "kernels/registry.hpp"
#include "measure/limits.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

/// Runs one step. What goes wrong costs only this trial, as long as the device survives it.
void attempt(Trial& trial, void (Trial::*step)(), Device& device) {
  try {
    (trial.*step)();
  } catch (const Unsupported& error) {
    trial.fail(status::kUnsupported, error.what());
  } catch (const OutOfMemory& error) {
    trial.fail(status::kOutOfMemory, std::string("no room for its scratch: ") + error.what());
  } catch (const std::exception& error) {
    if (!device.usable()) throw;
    trial.fail(status::kError, error.what());
  }
}

/// The kernels of a group take their samples in turn, on the same inputs, so that a drift in
/// temperature or clock meets them all alike.
std::vector<Outcome> measure_group(std::span<const Kernel* const> group, const Case& job,
                                   Workload& workload, const Announce& announce) {
  Device& device = workload.device();
  std::list<Trial> trials;
  for (const Kernel* kernel : group) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, 1);
    attempt(trials.emplace_back(*kernel, job, workload, announce), &Trial::start, device);
  }
  if (trials.size() > 1) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, workload.most_launches());
  }
  if (job.method->sustain_seconds) {
    for (Trial& trial : trials) attempt(trial, &Trial::sustain, device);
  }
  while (std::ranges::any_of(trials, &Trial::wants_sample)) {
    for (Trial& trial : trials) {
      if (trial.wants_sample()) attempt(trial, &Trial::sample, device);
    }
  }
  std::vector<Outcome> outcomes;
  for (Trial& trial : trials) {
    attempt(trial, &Trial::finish, device);
    outcomes.push_back(trial.outcome());
  }
  return outcomes;
}

using Outcomes = std::map<std::string, Outcome>;

void measure_kernels(std::span<const Kernel* const> kernels, const Case& job, Device& device,
                     const Announce& announce, Outcomes& outcomes) {
  const auto fail_all = [&](const char* status, const std::string& reason) {
    for (const Kernel* kernel : kernels) outcomes[kernel->name] = Outcome::failure(status, reason);
  };
  if (const auto reason = why_uncheckable(job.problem, job.fill)) {
    return fail_all(status::kUnsupported, *reason);
  }
  try {
    Workload workload(device, job);
    const auto measure = [&](std::span<const Kernel* const> group) {
      const std::vector<Outcome> results = measure_group(group, job, workload, announce);
      for (std::size_t i = 0; i < group.size(); ++i) outcomes[group[i]->name] = results[i];
    };
    // On the CPU, one kernel's spinning threads would slow the next, so each runs alone.
    const std::size_t together = device.info().kind == DeviceKind::kGpu ? kernels.size() : 1;
    for (std::size_t i = 0; i < kernels.size(); i += together)
      measure(kernels.subspan(i, together));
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
  return kernel->refusal ? kernel->refusal(problem, device) : std::nullopt;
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
      outcomes[name] = Outcome::failure(status::kError, faults.at(name));
    } else if (const Refusal refusal = why_not(kernel, job.problem, device.info())) {
      outcomes[name] = Outcome::failure(status::kUnsupported, *refusal);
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
