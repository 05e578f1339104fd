#include "measure/lineup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/candidate_name.hpp"
#include "kernels/registry.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

Refusal why_not(const Kernel* kernel, const Problem& problem, const DeviceInfo& device) {
  if (kernel == nullptr) {
    return device.kind == DeviceKind::kCpu ? "this kernel runs on a GPU; use --device 0"
                                           : "this kernel runs on the CPU; use --device cpu";
  }
  return kernel->support.refusal(problem, device);
}

/// The forecast's smaller problems have other candidates, so the kernel's own choice runs those.
Kernel with_one_launcher(Kernel kernel, std::string name, const Problem& whole, Launcher launcher) {
  kernel.name = std::move(name);
  kernel.prepare = [whole, own = kernel.prepare, only = std::vector{std::move(launcher)}](
                       const Problem& problem, Device& device) {
    return problem == whole ? only : own(problem, device);
  };
  return kernel;
}

}  // namespace

Lineup::Lineup(const Case& job, Device& device, std::span<const Kernel> kernels,
               const Faults& faults)
    : job_(job), device_(device), kernels_(kernels), names_(job.method->kernels) {
  for (const auto& [name, reason] : faults) outcomes_[name] = {status::kError, reason};
  for (const std::string& name : names_) {
    if (const Refusal refusal = why_not(find(name), job.problem, device.info()))
      outcomes_.try_emplace(name, Outcome{status::kUnsupported, refusal});
  }
}

const Kernel* Lineup::find(std::string_view name) const {
  return find_kernel(kernels_, name, device_.info().kind);
}

bool Lineup::has_work() const {
  return !std::ranges::all_of(names_, [&](const auto& name) { return outcomes_.contains(name); });
}

void Lineup::fail_the_rest(const char* status, const std::string& reason) {
  for (const std::string& name : names_) outcomes_.try_emplace(name, Outcome{status, reason});
}

const std::vector<Launcher>* Lineup::candidates_for(const std::string& name, const Kernel& kernel,
                                                    const Announce& announce) {
  try {
    if (!candidates_.contains(&kernel)) {
      announce(name, kOwnWorkSeconds);
      candidates_.emplace(&kernel, find(kernel.candidates_from)->prepare(job_.problem, device_));
    }
    return &candidates_.at(&kernel);
  } catch (const std::exception&) {
    outcomes_[name] = outcome_of_exception(device_);
    return nullptr;
  }
}

std::vector<const Kernel*> Lineup::resolve(const Announce& announce) {
  std::vector<const Kernel*> runnable;
  std::vector<std::string> names;
  // Says whether the name is new, and still has no outcome.
  const auto add_row = [&](const std::string& name) {
    if (std::ranges::count(names, name) > 0) return false;
    names.push_back(name);
    return !outcomes_.contains(name);
  };
  for (const std::string& name : names_) {
    const Kernel* kernel = outcomes_.contains(name) ? nullptr : find(name);
    const std::optional<CandidateName> asked =
        kernel != nullptr && kernel->name != name ? CandidateName::parse(name) : std::nullopt;
    const std::vector<Launcher>* launchers =
        asked ? candidates_for(name, *kernel, announce) : nullptr;
    if (!asked || launchers == nullptr) {
      if (add_row(name)) runnable.push_back(kernel);
      continue;
    }
    const Index count = std::ssize(*launchers);
    for (Index number = asked->number.value_or(1); number <= asked->number.value_or(count);
         ++number) {
      const std::string own = CandidateName{kernel->name, number}.text();
      if (!add_row(own)) continue;
      if (number > count) {
        outcomes_[own] = {status::kUnsupported,
                          fmt::format("{} has {} for this case", kernel->name,
                                      counted(launchers->size(), "candidate"))};
      } else {
        runnable.push_back(&single_candidates_.emplace_back(
            with_one_launcher(*kernel, own, job_.problem, launchers->begin()[number - 1])));
      }
    }
  }
  names_ = std::move(names);
  return runnable;
}

std::vector<Row> Lineup::rows() const {
  std::vector<Row> rows;
  for (const std::string& name : names_) {
    Row& row = rows.emplace_back(make_row(job_, name, outcomes_.at(name), device_));
    const auto prepared = candidates_.find(find(name));
    if (prepared != candidates_.end() && prepared->first->name != name)
      row.candidates = std::ssize(prepared->second);
  }
  add_speedups(rows, *job_.method);
  return rows;
}

}  // namespace gemmflops
