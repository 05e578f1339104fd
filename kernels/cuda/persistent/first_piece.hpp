// A block that takes a whole SM can't set itself up beside the kernel before, and would spend 1000
// cycles on finding its first piece. That follows from the shape and the tiling alone, so the host
// works it out once, in a table with a line for each block and operand.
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

/// A word for each lane of a warp.
struct alignas(128) FirstPiece {
  Work work;
  TileLoads loads;
  Prefetch prefetch;
};
static_assert(sizeof(FirstPiece) == 32 * sizeof(std::uint32_t));

/// The loads queue behind the prefetches. So these are no more than memory delivers during the
/// set-up, and the blocks that need the same lines take the steps in turn: L2 serves the requests
/// for one line one after the other.
inline void share_out_prefetches(std::vector<FirstPiece>& lines, const PersistentGrid& grid,
                                 double gbytes_per_s) {
  constexpr double kSetUpNanoseconds = 550;
  constexpr double kMostSteps = 6;
  std::map<std::array<int, 4>, std::vector<FirstPiece*>> readers;
  double step_bytes = 0;
  for (FirstPiece& line : lines) {
    const TileLoads& loads = line.loads;
    if (line.work.steps == 0 || loads.end_row == 0) continue;
    auto& alike = readers[{loads.map, loads.corner.along, loads.corner.line, loads.corner.matrix}];
    if (alike.empty())
      step_bytes +=
          real(loads.bytes) / (loads.map % 2 == 0 ? grid.sharers_of_a : grid.sharers_of_b);
    alike.push_back(&line);
  }
  const auto steps = static_cast<int>(
      std::clamp(std::round(kSetUpNanoseconds * gbytes_per_s / step_bytes), 1.0, kMostSteps));
  for (const auto& [corner, alike] : readers) {
    const auto stride = static_cast<int>(alike.size());
    int turn = 0;
    for (FirstPiece* line : alike) {
      const int left = std::max(std::min(steps, line->work.steps) - turn, 0);
      line->prefetch = {turn++, stride, ceil_div(left, stride)};
    }
  }
}

/// The table: for each block, the line of A and then that of B.
inline std::vector<FirstPiece> first_pieces(const PersistentPlan& plan, unsigned blocks,
                                            double gbytes_per_s) {
  const std::int32_t* const no_experts = nullptr;
  std::vector<FirstPiece> lines;
  for (unsigned block = 0; block < blocks; ++block) {
    TileWalk walk(plan, block, no_experts);
    walk.find_piece();
    for (const int operand : {0, 1}) lines.push_back({walk.work(), walk.loads(operand), {}});
  }
  // A second launch has nothing to wait for.
  if (!plan.grid.is_second()) share_out_prefetches(lines, plan.grid, gbytes_per_s);
  return lines;
}

}  // namespace gemmflops::gpu
