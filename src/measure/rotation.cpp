#include "measure/rotation.hpp"

#include <algorithm>
#include <cmath>

#include "core/routing.hpp"
#include "device/device.hpp"

namespace gemmflops {

int Rotation::output_of(int launch, int launches) const {
  if (launch == 0 || output_copies == 1) return 0;
  if (launch == launches - 1) return 1;
  return output_copies == 2 ? 0 : 2 + (launch - 1) % (output_copies - 2);
}

Rotation plan_rotation(const Case& job, Index cache_bytes, double spare_bytes,
                       std::optional<double> peak_gflops) {
  if (job.method->once) return {};
  const Problem& problem = job.problem;
  const auto cache = static_cast<double>(cache_bytes);
  // Memory is taken by all that is allocated, and the cache only by what is read.
  const Traffic traffic(problem);
  const double offset_bytes = real(problem.experts) * sizeof(std::int32_t);
  const double input_bytes = problem.input_bytes() + offset_bytes + 7 * kAlignment;
  const double output_bytes = problem.c().bytes() + kGuardBytes + kAlignment;

  // No kernel fits more launches into a sample than one that runs at the peak.
  const double at_peak = kSampleSeconds * 1e9 * peak_gflops.value_or(INFINITY) / problem.flop();
  double launches = std::clamp<double>(std::ceil(at_peak), 1, kMostLaunches);

  // A copy is out of the cache once twice the cache's size has passed through since its last use.
  const auto ring = [&](double bytes) {
    return job.cache == Cache::kCold ? 1 + std::ceil(2 * cache / bytes) : 1;
  };
  double budget = std::clamp(spare_bytes, 0.0, kCopyBudgetBytes);
  const auto afford = [&](double wanted, double bytes) {
    const double copies = std::min(wanted, 1 + std::floor(budget / bytes));
    budget -= (copies - 1) * bytes;
    return copies;
  };

  const double wanted_inputs = std::min(launches, ring(traffic.inputs()));
  const double inputs = afford(wanted_inputs, input_bytes);
  // Short of copies, a batch ends before one is reused, unless they are too large to stay cached.
  if (inputs < wanted_inputs && inputs * traffic.inputs() < 4 * cache) launches = inputs;
  const double wanted_outputs = 2 + std::min(inputs, ring(traffic.c));
  const double outputs = afford(std::min(launches, wanted_outputs), output_bytes);
  return {static_cast<int>(inputs), static_cast<int>(outputs), static_cast<int>(launches)};
}

}  // namespace gemmflops
