// The constants are in SM cycles. They were fitted, so that the first choice loses the least, to
// the times of about 15 tilings on each of 2,000 random shapes, on H100s and an H200.
#include "kernels/cuda/tiling/rules.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace gemmflops::gpu {
namespace {

/// A step's barriers and the latency of its instructions, however small the tile.
constexpr double kLeastStepCycles = 240;
constexpr double kCyclesPerSharedLineRead = 0.18;
/// TMA is slow to fill in lines beyond a matrix's edge.
constexpr double kCyclesPerZeroFilledLine = 7.7;

/// A group of SMs has one path to L2. On a half-empty card, a block gets more of it.
constexpr double kCyclesPerL2RequestAlone = 1.6;
constexpr double kCyclesPerL2RequestOnFullCard = 3.15;
constexpr double kRequestsPerMisalignedOrHalvedLine = 1.4;
constexpr double kRequestsPerLinePastEdge = 0.53;
/// Two SMs that lie near each other fetch a line that both want only once, unless a cluster shares
/// it. Clusters land near each other if their numbers differ by less than about kNearClusters.
constexpr double kMostMergedShare = 0.47;
constexpr double kNearClusters = 12;

constexpr double kCyclesPerTile = 325;
constexpr double kEpilogueCyclesPerByte = 0.021;
/// No later tile hides the writing of the last.
constexpr double kLastEpilogueCyclesPerByte = 0.034;
/// Short chunks of C that straddle sectors.
constexpr double kPartialSectorFactor = 1.3;

// What launching costs beyond that of one plain kernel: see WgmmaGrid and reduces_late.
constexpr double kClusterOfFourLaunchCycles = 290;
constexpr double kSecondLaunchCycles = 610;
constexpr double kSecondLaunchEndsLastCycles = 670;
constexpr double kLateReductionCycles = 920;
/// SMs that idle in the last wave leave their power to the others.
constexpr double kIdleShareRegained = 0.23;

constexpr double kDramBytesPerSmCycle = 22.5;
constexpr double kMostDramBytesPerBlockCycle = 25;

/// The largest of several limits, and more where they come close and hinder each other.
double limited_by(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += std::pow(limit, 4);
  return std::pow(sum, 0.25);
}

/// One operand's part in a step.
struct Loading {
  /// `merging` is the chance that a nearby cluster wants the same lines.
  Loading(const MatrixDesc& operand, int side, int sharers, double merging)
      : lines(rows_loaded(operand, side, sharers)),
        missing(std::max(0.0, lines - real(operand.side))),
        past_edge(operand.side > side
                      ? real(round_up<Index>(operand.side, side) - operand.side) / sharers
                      : 0),
        requests(sharers > 1 ? lines / sharers : lines * (1 - kMostMergedShare * merging)) {
    if (operand.pitch_bytes() % 128 != 0) requests *= kRequestsPerMisalignedOrHalvedLine;
    if (!operand.k_major && side % 64 != 0) requests *= kRequestsPerMisalignedOrHalvedLine;
  }

  double lines;
  /// In every tile, as the operand is shorter than one.
  double missing;
  /// In the last tile only.
  double past_edge;
  double requests;
};

double load_of(const Problem& problem, const Tiling& tiling, int sms) {
  return real(tiling.blocks(problem)) / sms;
}

double launch_cycles(const Problem& problem, const Tiling& tiling, int sms) {
  const Index blocks = tiling.blocks(problem);
  double cycles = reduces_late(tiling, blocks, sms) ? kLateReductionCycles : 0;
  if (tiling.cluster_blocks() < 4) return cycles;
  cycles += kClusterOfFourLaunchCycles;
  if (!expects_second_launch(problem, tiling, sms)) return cycles;
  const bool ends_last =
      tiling.stream_k.tiles > 0 || (blocks - 1) % sms >= sms_in_clusters(tiling, sms);
  return cycles + kSecondLaunchCycles + (ends_last ? kSecondLaunchEndsLastCycles : 0);
}

}  // namespace

double wgmma_step_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms) {
  const Problem& problem = product.problem;
  // In clusters. Those of one column are numbered in a run, and those of one row a band apart.
  const double band = real(ceil_div<Index>(std::min<Index>(problem.m, tiling.band_rows),
                                           Index{tiling.rows} * tiling.cluster_down));
  const double across =
      real(ceil_div<Index>(problem.n, Index{tiling.columns} * tiling.cluster_across));
  const Loading a(product.a, tiling.rows, tiling.cluster_across,
                  std::tanh((across - 1) * band / kNearClusters) / band);
  const Loading b(product.b, tiling.columns, tiling.cluster_down,
                  std::tanh((band - 1) / kNearClusters));
  const double load = load_of(problem, tiling, sms);
  const double requests = a.requests + b.requests +
                          kRequestsPerLinePastEdge * (a.past_edge + b.past_edge) / std::ceil(load);

  // An instruction takes a cycle for 128 elements, and four read a line.
  const double instructions =
      (tiling.arithmetic == Arithmetic::kFp16x3 ? 6 : 4) * tiling.rows / 64.0;
  return limited_by({instructions * tiling.columns / 2, kLeastStepCycles,
                     kCyclesPerZeroFilledLine * (a.missing + b.missing),
                     requests * std::lerp(kCyclesPerL2RequestAlone, kCyclesPerL2RequestOnFullCard,
                                          std::min(load, 1.0))}) +
         kCyclesPerSharedLineRead * instructions / 4 * (64 + tiling.columns);
}

double wgmma_cycles(const WgmmaProduct& product, const Tiling& tiling, int sms) {
  const Problem& problem = product.problem;
  const double load = load_of(problem, tiling, sms);
  const double waves = std::lerp(tiling.waves(problem, sms), load, kIdleShareRegained);
  const Index size = problem.c().element_bytes();
  const bool partial_sectors =
      problem.n * size % 32 != 0 && WgmmaTile{tiling.rows, tiling.columns}.chunk_bytes(size) < 128;
  const double written = real((tiling.splits > 1 ? 4 : size) * tiling.rows * tiling.columns) *
                         (partial_sectors ? kPartialSectorFactor : 1);
  const double per_tile = real(tiling.steps(problem)) * wgmma_step_cycles(product, tiling, sms) +
                          kCyclesPerTile + kEpilogueCyclesPerByte * written;
  const double dram_rate = sms * std::min(kDramBytesPerSmCycle, kMostDramBytesPerBlockCycle * load);
  // The writing of partial sums counts with their reducing.
  const double last_tile = tiling.splits > 1 ? 0 : kLastEpilogueCyclesPerByte * written;
  return limited_by({waves * per_tile, problem.total_bytes() / dram_rate}) +
         last_tile * std::min(load, 1.0) + launch_cycles(problem, tiling, sms);
}

}  // namespace gemmflops::gpu
