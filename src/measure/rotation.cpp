#include "measure/rotation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/routing.hpp"
#include "device/device.hpp"

namespace gemmflops {
namespace {

double budget_of(double spare_bytes) { return std::clamp(spare_bytes, 0.0, kCopyBudgetBytes); }
double offset_bytes_of(const Problem& problem) {
  return real(problem.experts) * sizeof(std::int32_t);
}
double output_bytes_of(const Problem& problem) {
  return problem.c().bytes() + kGuardBytes + kAlignment;
}

}  // namespace

int Rotation::copies_of(double read_bytes) const {
  const double own =
      std::min(std::ceil(own_ring_bytes / std::max(read_bytes, 1.0)), real(most_input_copies));
  return std::max(input_copies, static_cast<int>(own));
}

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
  const double input_bytes = problem.input_bytes() + offset_bytes_of(problem) + 7 * kAlignment;

  // No kernel fits more launches into a sample than one that runs at the peak.
  const double at_peak = kSampleSeconds * 1e9 * peak_gflops.value_or(INFINITY) / problem.flop();
  double launches = std::clamp<double>(std::ceil(at_peak), 1, kMostLaunches);

  // A copy is out of the cache once twice the cache's size has passed through since its last use.
  const auto ring = [&](double bytes) {
    return job.cache == Cache::kCold ? 1 + std::ceil(2 * cache / bytes) : 1;
  };
  double budget = budget_of(spare_bytes);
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
  const double outputs = afford(std::min(launches, wanted_outputs), output_bytes_of(problem));
  return {static_cast<int>(inputs), static_cast<int>(outputs), static_cast<int>(launches)};
}

Rotation cool_each_input(Rotation rotation, const Case& job, Index cache_bytes,
                         double spare_bytes) {
  if (job.cache != Cache::kCold) return rotation;
  const Problem& problem = job.problem;
  const Traffic traffic(problem);
  const double offset_bytes = offset_bytes_of(problem);
  // What is read of each, and what is allocated.
  const std::array inputs{std::pair{traffic.a, problem.a().bytes()},
                          std::pair{traffic.b, problem.b().bytes()},
                          std::pair{traffic.c0, problem.c0_bytes()},
                          std::pair{traffic.bias, problem.bias().bytes()},
                          std::pair{traffic.a_scales, problem.a_scales().bytes()},
                          std::pair{traffic.b_scales, problem.b_scales().bytes()},
                          std::pair{offset_bytes, offset_bytes}};
  const auto fits = [&] {
    double bytes = (rotation.output_copies - 1) * output_bytes_of(problem);
    for (const auto& [read, allocated] : inputs)
      bytes += (rotation.copies_of(read) - 1) * (allocated + kAlignment);
    return bytes <= budget_of(spare_bytes);
  };
  rotation.own_ring_bytes = 2 * real(cache_bytes);
  rotation.most_input_copies = rotation.most_launches;
  while (rotation.most_input_copies > rotation.input_copies && !fits())
    --rotation.most_input_copies;
  return rotation;
}

}  // namespace gemmflops
