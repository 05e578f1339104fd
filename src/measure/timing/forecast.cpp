#include "measure/timing/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "measure/just_in_time.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

/// Any kernel gets through this much in about a second.
constexpr double kSmallestFlop = 1 << 25;
/// With more outputs than this, a device is as busy as it gets.
constexpr Index kOutputsToFillDevice = 1 << 18;
/// Small problems can run several times faster for each FLOP, as they fit the cache.
constexpr double kMargin = 10;
/// A probe that takes this share of the limit is believed.
constexpr double kTellingShare = 1.0 / 30;

Problem halve(Problem problem) {
  // Dropping matrices or rows leaves the strides as they were, and with them the speed.
  const bool device_stays_full = problem.batch * problem.m * problem.n > kOutputsToFillDevice;
  Index* extent = std::max({&problem.batch, &problem.m, &problem.n, &problem.k},
                           [](const Index* x, const Index* y) { return *x < *y; });
  if (device_stays_full && problem.m > 64) extent = &problem.m;
  if (device_stays_full && problem.batch > 1) extent = &problem.batch;
  // Whole multiples of 16 keep an aligned problem on the same path through a kernel.
  *extent = *extent > 32 ? *extent / 32 * 16 : *extent / 2;
  return problem;
}

/// With one B for all rows, so that the experts' offsets can't lead past the end of a part.
Problem without_experts(Problem problem) {
  problem.experts = 1;
  // A stride that leaves no gap in the whole is to leave none in a part.
  if (!problem.a().has_gaps()) problem.lda = 0;
  if (!problem.b().has_gaps()) problem.ldb = 0;
  if (!problem.c().has_gaps()) problem.ldc = 0;
  return problem;
}

/// Times one launch, unless the kernel declines. A part of the problem needs no more memory than
/// the whole, so it runs on the same matrices.
std::optional<double> probe(Runner& runner, const Problem& part, double expected_seconds) {
  if (runner.kernel.support.refusal(part, runner.device().info())) return std::nullopt;
  Operands operands = runner.workload.operands(1).at(0);
  if (part.experts == 1) operands.expert_offsets = nullptr;
  try {
    const Launch launch = runner.prepare(part).at(0).launch;
    runner.let_compile(part, launch, operands);
    const auto batch = runner.device().batch(part, launch, {operands}, Replay::kDirect);
    // The first run may have spent seconds on loading or compiling code. A long one is believed
    // only if the smaller probes foretold it.
    const double first = runner.run(*batch).seconds;
    if (first > 1 && first < 2 * expected_seconds) return first;
    return std::min(first, runner.run(*batch).seconds);
  } catch (const Unsupported&) {
    return std::nullopt;
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

}  // namespace

double forecast_seconds(Runner& runner) {
  const Problem& problem = runner.job.problem;
  const double limit_seconds = runner.job.method->max_seconds;
  if (std::isinf(limit_seconds)) return 0;
  // It would tune itself for each smaller problem, and might keep what it chose there.
  if (runner.on_gpu() && JustInTime::of(runner.kernel) != nullptr)
    return probe(runner, problem, INFINITY).value_or(0);
  std::vector<Problem> ladder;
  for (Problem rung = without_experts(problem); rung.flop() > kSmallestFlop;) {
    rung = halve(halve(rung));
    ladder.push_back(rung);
  }
  double forecast = 0;
  for (const Problem& rung : std::views::reverse(ladder)) {
    const std::optional<double> seconds =
        probe(runner, rung, forecast * rung.flop() / problem.flop());
    if (!seconds) continue;
    forecast = *seconds * problem.flop() / rung.flop();
    if (forecast < limit_seconds / kMargin) break;
    // Launch costs swamp a very short probe, however low the limit is.
    if (*seconds > std::max(limit_seconds * kTellingShare, 0.01)) break;
  }
  return forecast;
}

}  // namespace gemmflops
