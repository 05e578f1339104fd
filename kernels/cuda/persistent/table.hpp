// A block takes 1000 cycles to find a piece, and over 2000 while that code is cold. The first load
// waits for that, and so does each one after a short tile. The pieces follow from the shape and the
// tiling alone, so the host works them out once, in a table: all of them where the waves are few,
// and otherwise each block's first.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "kernels/cuda/persistent/walk.hpp"

namespace gemmflops::gpu {

/// The steps of its first piece that a block asks of L2 while it sets itself up.
struct Prefetch {
  int first;
  int stride;
  int count;
};

/// One piece and one operand, in a word for each lane of a warp.
struct alignas(128) TableLine {
  Work work;
  TileLoads loads;
  Prefetch prefetch;
};
static_assert(sizeof(TableLine) == 32 * sizeof(std::uint32_t));

/// The loads queue behind the prefetches. So these are no more than memory delivers during the
/// set-up, and the blocks that need the same lines take the steps in turn: L2 serves the requests
/// for one line one after the other.
inline void share_out_prefetches(const std::vector<TableLine*>& lines, const PersistentGrid& grid,
                                 double gbytes_per_s) {
  constexpr double kSetUpNanoseconds = 550;
  constexpr double kMostSteps = 6;
  std::map<std::array<int, 4>, std::vector<TableLine*>> readers;
  double step_bytes = 0;
  for (TableLine* line : lines) {
    const TileLoads& loads = line->loads;
    if (line->work.steps == 0 || loads.end_row == 0) continue;
    auto& alike = readers[{loads.map, loads.corner.along, loads.corner.line, loads.corner.matrix}];
    if (alike.empty())
      step_bytes +=
          real(loads.bytes) / (loads.map % 2 == 0 ? grid.sharers_of_a : grid.sharers_of_b);
    alike.push_back(line);
  }
  const auto steps = static_cast<int>(
      std::clamp(std::round(kSetUpNanoseconds * gbytes_per_s / step_bytes), 1.0, kMostSteps));
  for (const auto& [corner, alike] : readers) {
    const auto stride = static_cast<int>(alike.size());
    int turn = 0;
    for (TableLine* line : alike) {
      const int left = std::max(std::min(steps, line->work.steps) - turn, 0);
      line->prefetch = {turn++, stride, ceil_div(left, stride)};
    }
  }
}

GEMMFLOPS_HOST_DEVICE inline unsigned line_index(const PersistentPlan& plan, unsigned block,
                                                 unsigned wave, unsigned operand) {
  return 2 * (block * plan.table_waves + wave) + operand;
}

inline std::vector<TableLine> tabulate(const PersistentPlan& plan, unsigned blocks,
                                       double gbytes_per_s) {
  const std::int32_t* const no_experts = nullptr;
  std::vector<TableLine> lines(line_index(plan, blocks, 0, 0));
  std::vector<TableLine*> first_lines;
  for (unsigned block = 0; block < blocks; ++block) {
    // The splits of a cluster each have sharers of their own. They have a single piece, so no walk
    // on the device needs this.
    const unsigned first_rank =
        block / plan.multicast_blocks() % plan.cluster_splits * plan.multicast_blocks();
    TileWalk walk(plan, block, no_experts);
    walk.find_piece();
    for (unsigned wave = 0; wave < plan.table_waves; ++wave, walk.move_to(walk.next_number())) {
      for (const int operand : {0, 1}) {
        TableLine& line = lines[line_index(plan, block, wave, static_cast<unsigned>(operand))];
        line = {walk.work(), walk.loads(operand), {}};
        line.loads.ranks <<= first_rank;
        if (wave == 0) first_lines.push_back(&line);
      }
    }
  }
  // A second launch has nothing to wait for.
  if (!plan.grid.is_second()) share_out_prefetches(first_lines, plan.grid, gbytes_per_s);
  return lines;
}

}  // namespace gemmflops::gpu
