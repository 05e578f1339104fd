#include "measure/measure.hpp"

#include <algorithm>
#include <list>

#include "kernels/registry.hpp"
#include "measure/check/limits.hpp"
#include "measure/trial.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

using Outcomes = std::map<std::string, Outcome>;

/// The kernels of a group take their samples in turn, on the same inputs, so that a drift in
/// temperature or clock meets them all alike.
void measure_group(std::span<const Kernel* const> group, const Case& job, Workload& workload,
                   const Announce& announce, Outcomes& outcomes) {
  std::list<Trial> trials;
  for (const Kernel* kernel : group) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, 1);
    trials.emplace_back(Runner{*kernel, job, workload, announce}, outcomes[kernel->name])
        .attempt(&Trial::start);
  }
  if (trials.size() > 1) {
    announce("", kOwnWorkSeconds);
    workload.fill_inputs(job.fill, 0, workload.most_launches());
  }
  while (std::ranges::any_of(trials, &Trial::wants_sample)) {
    for (Trial& trial : trials) {
      if (trial.wants_sample()) trial.attempt(&Trial::sample);
    }
  }
  for (Trial& trial : trials) trial.attempt(&Trial::finish);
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
