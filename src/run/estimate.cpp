#include "run/estimate.hpp"

#include <algorithm>

namespace gemmflops {
namespace {

double gpu_seconds(const Problem& problem, const std::string& kernel, double max_seconds) {
  const bool on_cuda_cores = problem.dtype == Dtype::kFp32 || problem.dtype == Dtype::kFp64;
  double rate = on_cuda_cores ? 50e12 : 1400e12 / static_cast<double>(problem.input_size());
  if (kernel == "naive") rate = 5e12;
  if (kernel == "tiled") rate = 15e12;
  const double launch = std::max(problem.flop() / rate, problem.total_bytes() / 3e12);
  if (launch > max_seconds) return 1;
  const double sampling = std::min(std::clamp(25 * launch, 0.08, 0.5) + 6 * launch, max_seconds);
  const double checking = std::min(2 * problem.flop() / 15e12, 2.0);
  return sampling * (kernel == "cublas-best" ? 3 : 1) + checking;
}

double cpu_seconds(const Problem& problem, const std::string& kernel, double max_seconds) {
  const double launch = problem.flop() / (kernel == "naive" ? 1e9 : 100e9);
  if (launch > max_seconds) return 1;
  return std::min(std::clamp(100 * launch, 0.5, 2.0) + 2 * launch, max_seconds) +
         std::min(problem.flop() / 3e9, 1.5);
}

}  // namespace

double estimate_seconds(const Case& job, DeviceKind device) {
  double seconds = 0;
  for (const std::string& kernel : job.method->kernels) {
    seconds += (device == DeviceKind::kGpu ? gpu_seconds : cpu_seconds)(job.problem, kernel,
                                                                        job.method->max_seconds) +
               job.method->sustain_seconds.value_or(0);
  }
  return seconds;
}

}  // namespace gemmflops
