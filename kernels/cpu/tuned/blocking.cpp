#include "kernels/cpu/tuned/blocking.hpp"

#include <algorithm>
#include <cmath>

namespace gemmflops::cpu {
namespace {

/// With so few rows against it, an operand is used too little to repay a copy.
constexpr Index kFewRows = 32;

// The block of a B that is read once, from memory. The next one is prefetched as this one is used.
constexpr Index kStreamedSteps = 32;
constexpr Index kStreamedLineBytes = 512;

// With a row or two, only memory counts, and the hardware's prefetcher follows this many lines.
constexpr Index kVectorRows = 2;
constexpr Index kFollowedLines = 8;

constexpr Index kMostSteps = 4096;

/// MN-major, so that whole cache lines are read. A multiple of every tile's rows.
constexpr Index kRowsPackedAcross = 96;

/// B's block has half of the cache, as A, the sums and the next block pass through it too. Vectors
/// gain nothing from a larger block than this, and lose where another thread shares the cache.
Index block_lanes(const Unit& unit, Index level2_bytes) {
  constexpr Index kMostBytesOnVectors = Index{512} << 10;
  const Index bytes = level2_bytes / 2;
  return (unit.grain > 1 ? bytes : std::min(bytes, kMostBytesOnVectors)) / unit.lane_bytes;
}

/// Each block reads a strip of A, and reads and writes the sums: twice as deep as wide moves least.
Index usual_steps(const Unit& unit, Index level2_bytes) {
  const auto steps = static_cast<Index>(std::sqrt(2 * real(block_lanes(unit, level2_bytes))));
  // A strip of A should stay in the level-1 cache. But tiles are so fast that the sums' trips to
  // memory cost them more.
  const Index most_strip_bytes = Index{unit.grain > 1 ? 128 : 32} << 10;
  return std::min(
      round_up(steps, 4 * kStepsPerTurn),
      most_strip_bytes / unit.tile_rows / unit.lane_bytes / kStepsPerTurn * kStepsPerTurn);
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
  // Lines in place can meet in the cache's sets, which costs more than a copy if they are much
  // used.
  const bool repays_copy =
      unit.grain > 1
          ? b.side > unit.tile_columns()
          : a.side > kFewRows && b.side > (a.k_major ? kLongestRun : 2 * unit.tile_columns());
  blocking.packs_a = !is_readable_in_place(a, unit) || repays_copy;
  blocking.packs_b = !b_in_place || (!blocking.by_dots && (b.k_major || a.side > kFewRows));

  Index most_steps = usual_steps(unit, level2_bytes);
  Index most_columns = kLongestRun;
  if (a.side <= kFewRows && !b.k_major && steps * width > room / 8) {
    const bool is_followed = a.side <= kVectorRows && b_in_place;
    most_steps = is_followed ? kFollowedLines : kStreamedSteps;
    if (!is_followed) most_columns = std::min(most_columns, kStreamedLineBytes / size_of(b.scalar));
  } else if (a.k_major && width * most_steps < room && width <= kLongestRun) {
    // A narrow B leaves room to read A's lines in longer runs.
    most_steps = std::min(room / (width + unit.tile_rows), kMostSteps);
  }
  const Index block_steps =
      std::min(steps, equal_parts(steps, most_steps, std::min(most_steps, kStepsPerTurn)));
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
