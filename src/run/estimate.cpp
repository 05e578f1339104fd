#include <algorithm>

#include "core/candidate_name.hpp"
#include "kernels/registry.hpp"
#include "run/progress.hpp"

namespace gemmflops {
namespace {

/// Their number is known only on the device: about 8 for cuBLAS, and up to 24 of ours.
constexpr double kUsualCandidates = 16;

double gpu_seconds(const Problem& problem, const Pace& pace, double max_seconds) {
  const bool on_cuda_cores = problem.dtype == Dtype::kFp32 || problem.dtype == Dtype::kFp64;
  double rate = on_cuda_cores ? 50e12 : 1400e12 / static_cast<double>(problem.a().element_bytes());
  if (pace.gflops) rate = *pace.gflops * 1e9;
  const double launch = std::max(problem.flop() / rate, problem.total_bytes() / 3e12);
  if (launch > max_seconds) return 1;
  const double sampling = std::min(std::clamp(25 * launch, 0.08, 0.5) + 6 * launch, max_seconds);
  const double checking = std::min(2 * problem.flop() / 15e12, 2.0);
  return sampling * (pace.races_candidates ? 3 : 1) + checking;
}

double cpu_seconds(const Problem& problem, const Pace& pace, double max_seconds) {
  const double launch = problem.flop() / (pace.gflops.value_or(100) * 1e9);
  if (launch > max_seconds) return 1;
  return std::min(std::clamp(100 * launch, 0.5, 2.0) + 2 * launch, max_seconds) +
         std::min(problem.flop() / 3e9, 1.5);
}

}  // namespace

double estimate_seconds(const Case& job, DeviceKind device) {
  static const std::vector<Kernel> kKernels = built_in_kernels();
  double seconds = 0;
  for (const std::string& name : job.method->kernels) {
    const Kernel* kernel = find_kernel(kKernels, name, device);
    const Pace pace = kernel == nullptr ? Pace{} : kernel->pace;
    const std::optional<CandidateName> candidate = CandidateName::parse(name);
    const double rows = candidate && !candidate->number ? kUsualCandidates : 1;
    const auto of_row = device == DeviceKind::kGpu ? gpu_seconds : cpu_seconds;
    seconds += rows * (of_row(job.problem, pace, job.method->max_seconds) +
                       job.method->sustain_seconds.value_or(0));
  }
  return seconds;
}

}  // namespace gemmflops
