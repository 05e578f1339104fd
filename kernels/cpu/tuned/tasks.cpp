#include "kernels/cpu/tuned/tasks.hpp"

#include <bit>

namespace gemmflops::cpu {
namespace {

// They bound a thread's scratch, which should stay in the last-level cache.
constexpr Index kLongestSide = 4096;
constexpr Index kMostSums = 1100 * 1024;
// On tiles, the sums should stay in the level-2 cache.
constexpr Index kMostSumsOnTiles = 300 * 1024;

/// A task's possible lengths along one side of C, from the longest down, in whole tiles.
std::vector<Index> lengths_along(Index side, Index tile, int threads) {
  std::vector<Index> lengths;
  const Index fewest = ceil_div(side, kLongestSide);
  for (Index parts = fewest; parts <= fewest * (16 + 2 * Index{threads});
       parts +=
       ceil_div(static_cast<Index>(std::bit_floor(static_cast<std::size_t>(parts))), Index{16})) {
    const Index length = round_up(ceil_div(side, parts), tile);
    if (lengths.empty() || length < lengths.back()) lengths.push_back(length);
  }
  return lengths;
}

/// Roughly: it has only to rank the sizes.
double cycles_with(const TaskSize& task, const Problem& problem, const Unit& unit, int threads) {
  constexpr double kBytesPerCycle = 4;
  // It varies, and this is the high end: a split that only just pays in one run loses in the next.
  constexpr double kCyclesToStartThreads = 12000;
  // Memory takes a while to get going on each stored line of B.
  constexpr double kCyclesToStartLine = 256;
  // Threads differ in speed, so the last task ends late by a part of its length. The more
  // threads, the slower is the slowest.
  const double lateness = std::min(0.02 * (threads - 1), 0.15);

  const double rows = real(std::min(task.rows, problem.m));
  const double columns = real(std::min(task.columns, problem.n));
  const double multiplying =
      rows * columns / real(unit.lanes * unit.group * std::max<Index>(2, unit.grain / 2));
  const double element = real(problem.a().element_bytes()) / kBytesPerCycle;
  const double experts = 1 + rows * real(problem.experts - 1) / real(problem.m);
  const double reading_b =
      experts * (columns * element + (problem.layout.b_transposed ? 0 : kCyclesToStartLine));
  // A's copy is read again for each block of B.
  const double reading_a = 1.5 * rows * element;
  // Threads that write parts of the same rows of C prefetch each other's cache lines.
  const double sharing_c = task.columns < problem.n ? rows * kCyclesToStartLine : 0;
  const double each = real(problem.k) * (multiplying + reading_a + reading_b) + sharing_c;

  const double tasks = real(problem.batch * ceil_div(problem.m, task.rows)) *
                       real(ceil_div(problem.n, task.columns));
  if (tasks == 1 || threads == 1) return tasks * each;
  return (std::ceil(tasks / threads) + lateness) * each + kCyclesToStartThreads;
}

}  // namespace

TaskSize task_size(const Problem& problem, const Unit& unit, int threads) {
  TaskSize best{};
  double least = INFINITY;
  const Index most_sums = unit.grain > 1 ? kMostSumsOnTiles : kMostSums;
  const std::vector<Index> widths = lengths_along(problem.n, unit.tile_columns(), threads);
  for (const Index rows : lengths_along(problem.m, unit.tile_rows, threads)) {
    for (const Index columns : widths) {
      const double cycles = cycles_with({rows, columns}, problem, unit, threads);
      if (rows * columns > most_sums || cycles >= least) continue;
      least = cycles;
      best = {rows, columns};
    }
  }
  return best;
}

}  // namespace gemmflops::cpu
