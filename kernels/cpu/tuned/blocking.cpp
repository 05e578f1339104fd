#include "kernels/cpu/tuned/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace gemmflops::cpu {
namespace {

Index knob(const char* name, Index usual) {
  const char* text = std::getenv(name);
  return text ? std::atol(text) : usual;
}

/// With so few rows against it, an operand is used too little to repay a copy.
const Index kFewRows = knob("FEW", 32);

const Index kStreamedSteps = knob("SS", 16);
const Index kStreamedColumns = knob("SC", 384);
const Index kL2Pct = knob("L2", 50);
const Index kDepthFactor = knob("DF", 20);
const Index kMostSums = knob("SUMS", 1 << 20);
const Index kFork = knob("FORK", 6000);
const Index kPackA = knob("PA", 0);

constexpr Index kMostSteps = 4096;
constexpr Index kLongestSide = 4096;

/// MN-major, so that whole cache lines are read. A multiple of every tile's rows.
constexpr Index kRowsPackedAcross = 96;

/// B's block has half of the cache, as A and the sums pass through it too.
Index block_lanes(const Unit& unit, Index level2_bytes) {
  return level2_bytes * kL2Pct / 100 / unit.lane_bytes;
}

/// Each block reads a strip of A, and reads and writes the sums: twice as deep as wide moves least.
Index usual_steps(const Unit& unit, Index level2_bytes) {
  const auto steps = static_cast<Index>(
      std::sqrt(real(kDepthFactor) / 10 * real(block_lanes(unit, level2_bytes))));
  // A strip of A should stay in the level-1 cache.
  constexpr Index kMostStripBytes = Index{32} << 10;
  return std::min(
      round_up(steps, 4 * kStepsPerTurn),
      kMostStripBytes / unit.tile_rows / unit.lane_bytes / kStepsPerTurn * kStepsPerTurn);
}

/// The size of the fewest parts of at most about `most`, made equal so that the last is no stub.
Index equal_parts(Index whole, Index most, Index multiple) {
  return round_up(ceil_div(whole, ceil_div(whole, most)), multiple);
}

bool is_readable_in_place(const Panel& panel, const Unit& unit) {
  return unit.reads_in_place &&
         (unit.group == 1 || (panel.k_major && panel.depth % (unit.group * unit.grain) == 0));
}

}  // namespace

TaskSize task_size(const Problem& problem, const Unit& unit, int threads) {
  // In multiply-adds: what it costs to bring in an element, and to start the threads.
  const double per_cycle = real(unit.lanes * unit.group * std::max<Index>(2, unit.grain / 2));
  const double packing = per_cycle * real(size_of(problem.a().scalar)) / 4;
  const bool packs_a = !unit.reads_in_place || problem.layout.a_transposed;
  // Memory takes a while to get going on each stored line of B.
  const double line_start = problem.layout.b_transposed ? 0 : real(knob("LS", 256));
  const double starting = real(kFork) * per_cycle;

  const auto time_with = [&](const TaskSize& task) {
    const double tasks = real(problem.batch * ceil_div(problem.m, task.rows)) *
                         real(ceil_div(problem.n, task.columns));
    const double rows = real(std::min(task.rows, problem.m));
    const double columns = real(std::min(task.columns, problem.n));
    const double experts = 1 + rows * real(problem.experts - 1) / real(problem.m);
    const double each = real(problem.k) * (rows * columns + packing * (columns + line_start) * experts +
                                           (packs_a ? packing : packing / 4) * rows);
    if (tasks == 1 || threads == 1) return tasks * each;
    // Threads differ in speed, so the last task ends late by a part of its length.
    return (std::ceil(tasks / threads) + 0.02) * each + starting;
  };

  TaskSize best{};
  double least = INFINITY;
  const Index tries = std::min(4 * threads, 128) + kLongestSide * kLongestSide / kMostSums;
  for (Index more_down = 0; more_down < tries; ++more_down) {
    for (Index more_across = 0; more_across < tries; ++more_across) {
      const auto part = [](Index side, Index more, Index multiple) {
        return round_up(ceil_div(side, ceil_div(side, kLongestSide) + more), multiple);
      };
      const TaskSize task{part(problem.m, more_down, unit.tile_rows),
                          part(problem.n, more_across, unit.tile_columns())};
      if (task.rows * task.columns > kMostSums + kMostSums / 16) continue;
      if (const double time = time_with(task); time < least) {
        least = time;
        best = task;
      }
    }
  }
  return best;
}

bool gains_by_transposing(const Panel& a, const Panel& b) {
  // C is then written a few elements at a time, which a short k wouldn't hide.
  constexpr Index kLeastDepth = 256;
  const auto is_skinny = [](const Panel& small, const Panel& large) {
    return small.side <= kFewRows && large.side >= 4 * small.side;
  };
  return a.depth >= kLeastDepth &&
         ((is_skinny(a, b) && b.k_major) || (is_skinny(b, a) && !a.k_major));
}

Blocking blocking_for(const Panel& a, const Panel& b, const Unit& unit, Index level2_bytes) {
  const Index steps = ceil_div(a.depth, unit.group);
  const Index room = block_lanes(unit, level2_bytes);
  const Index width = round_up(b.side, unit.tile_columns());
  const bool b_in_place = is_readable_in_place(b, unit) && !unit.offsets_b;

  Blocking blocking{};
  blocking.by_dots = unit.dots[0] != nullptr && b.side == 1 && a.k_major && b.k_major;
  blocking.packed_rows = a.k_major ? unit.tile_rows : kRowsPackedAcross;
  blocking.packs_a = !is_readable_in_place(a, unit) || kPackA ||
                     (!a.k_major && a.side > kFewRows && b.side > 2 * unit.tile_columns());
  blocking.packs_b = !b_in_place || (!blocking.by_dots && (b.k_major || a.side > kFewRows));

  // A tile loads slowly from lines that are not aligned, or that meet in the cache's sets.
  if (unit.grain > 1 && b.side > unit.tile_columns()) blocking.packs_a = true;

  Index most_steps = usual_steps(unit, level2_bytes);
  Index most_columns = kLongestRun;
  if (a.side <= kFewRows && !b.k_major && steps * width > room / 8) {
    // Memory is the limit, and is quickest along a few lines at a time.
    most_steps = kStreamedSteps;
    most_columns = kStreamedColumns;
  } else if (a.k_major && width * most_steps < room && width <= kLongestRun) {
    // A narrow B leaves room to read A's lines in longer runs.
    most_steps = std::min(room / (width + unit.tile_rows), kMostSteps);
  }
  const Index block_steps = std::min(steps, equal_parts(steps, most_steps, kStepsPerTurn));
  blocking.depth = block_steps * unit.group;
  blocking.columns = equal_parts(b.side, std::clamp(room / block_steps, Index{1}, most_columns),
                                 unit.tile_columns());
  if (width * block_steps <= room + room / 4 && width <= most_columns) blocking.columns = width;
  return blocking;
}

// An odd number of cache lines, so that neighbours don't meet in the cache's sets.
Index packed_pitch(Index steps, Index step_bytes) {
  return round_up(round_up(steps, kStepsPerTurn) * step_bytes, 2 * kCacheLine) + kCacheLine;
}

ScratchBytes scratch_for(const TaskSize& task, Index k, const Unit& unit, Index level2_bytes) {
  const Index steps = std::min(ceil_div(k, unit.group), kMostSteps);
  const Index side = round_up(std::max(task.rows, task.columns), kRowsPackedAcross);
  const Index line = packed_pitch(steps, unit.lane_bytes);
  const Index usual_line =
      packed_pitch(std::min(steps, usual_steps(unit, level2_bytes)), unit.lane_bytes);
  const Index tile = unit.tile_rows * unit.tile_columns();
  const auto tiles = [&](Index rows, Index columns) {
    return ceil_div(rows, unit.tile_rows) * ceil_div(columns, unit.tile_columns());
  };
  return {std::min(kLongestRun * line, 2 * level2_bytes + unit.tile_columns() * line),
          std::max(unit.tile_rows * line, side * usual_line),
          std::max(tiles(task.rows, task.columns), tiles(task.columns, task.rows)) * tile *
              unit.lane_bytes};
}

}  // namespace gemmflops::cpu
