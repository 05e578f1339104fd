// The constants are in SM cycles. They were fitted to the times of up to 40 tilings on each of 370
// shapes on an H200, most of them random, so that the first choice loses the least.
#include "kernels/cuda/wgmma/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include "kernels/cuda/operand.hpp"

namespace gemmflops::gpu {
namespace {

constexpr double kLeastPerStep = 220;
constexpr double kPerMissingLine = 9.2;
/// Each request to L2 costs power, and so clock, and takes its share of L2's bandwidth.
constexpr double kPowerPerRequest = 0.48;
constexpr double kL2PerRequest = 0.8;
constexpr double kRequestsPerMisalignedLine = 2.5;
/// For a tile that one block loads, and for one that two share.
constexpr std::array kRequestsPerHalvedLine{1.95, 1.65};
/// SMs that lie side by side take tiles of one column, and some of their requests for B merge. It
/// shows on the lowest tiles, where requests are the limit.
constexpr double kRequestsPerMergingLine = 0.7;
/// A request for the larger operand is more often the first for its line, and waits for DRAM.
constexpr double kPerShareOfInputs = 1.2;

constexpr double kPerTile = 1500;
/// No later tile hides the writing of the last.
constexpr double kPerByteOfLastTile = 0.044;
constexpr double kToFormClusters = 400;
/// SMs that idle in the last wave leave their power to the others.
constexpr double kIdleShareRegained = 0.38;

constexpr double kDramBytesPerSmCycle = 19;
constexpr double kMostDramBytesPerBlockCycle = 77;

/// The largest of several limits, and more where they come close and hinder each other.
double limited_by(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += std::pow(limit, 4);
  return std::pow(sum, 0.25);
}

/// One operand's part in a step.
struct Loading {
  Loading(const Operand& operand, int side, int sharers)
      : lines(operand.rows_loaded(side, sharers)),
        missing(std::max(0.0, lines - static_cast<double>(operand.side))),
        requests(
            lines / sharers * (operand.pitch_bytes % 128 == 0 ? 1 : kRequestsPerMisalignedLine) *
            (operand.k_major || side % 64 == 0 ? 1
                                               : kRequestsPerHalvedLine.at(sharers > 1 ? 1 : 0))) {}

  double lines;
  double missing;
  double requests;
};

struct Step {
  double cycles;
  double requests;
};

Step step_of(const Problem& problem, const Tiling& tiling) {
  const bool splits_inputs = problem.dtype == Dtype::kFp32;
  const auto as_read = [&](Operand operand) {
    if (!splits_inputs) return operand.repacked();
    return Operand{operand.side, operand.depth, operand.batch, true, operand.element_bytes, 128};
  };
  const Loading a(as_read(Operand::a_of(problem)), tiling.rows, tiling.cluster_across);
  Loading b(as_read(Operand::b_of(problem)), tiling.columns, tiling.cluster_down);
  if (tiling.rows == 64 && tiling.cluster_down == 1 && problem.m > tiling.rows) {
    b.requests *= kRequestsPerMergingLine;
  }
  const double share_of_a = problem.a_bytes() / (problem.a_bytes() + problem.b_bytes());
  const double requests =
      a.requests + b.requests + kPerShareOfInputs * std::lerp(b.requests, a.requests, share_of_a);
  const double elements = tiling.rows * tiling.columns;

  // An instruction takes a cycle for 128 elements.
  const double multiplying = (splits_inputs ? 6 : 4) * elements / 128;
  return {limited_by({multiplying, kLeastPerStep, kPerMissingLine * (a.missing + b.missing)}) +
              kPowerPerRequest * requests,
          requests};
}

}  // namespace

double wgmma_step_cycles(const Problem& problem, const Tiling& tiling) {
  return step_of(problem, tiling).cycles;
}

double wgmma_cycles(const Problem& problem, const Tiling& tiling, int sms) {
  const auto [step, requests] = step_of(problem, tiling);
  const double elements = tiling.rows * tiling.columns;
  const auto steps = static_cast<double>(tiling.steps(problem));
  const double load = static_cast<double>(tiling.blocks(problem)) / sms;
  const double waves = std::lerp(tiling.waves(problem, sms), load, kIdleShareRegained);
  const double written =
      elements * static_cast<double>(tiling.splits > 1 ? 4 : problem.output_size());
  const double dram_rate = sms * std::min(kDramBytesPerSmCycle, kMostDramBytesPerBlockCycle * load);
  return limited_by({waves * (steps * step + kPerTile), load * steps * requests * kL2PerRequest,
                     problem.total_bytes() / dram_rate}) +
         kPerByteOfLastTile * written * std::min(load, 1.0) +
         (tiling.cluster_down * tiling.cluster_across > 1 ? kToFormClusters : 0);
}

}  // namespace gemmflops::gpu
