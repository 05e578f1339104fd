#include "kernels/cuda/tiling/rotation.hpp"

#include <numeric>
#include <vector>

namespace gemmflops::gpu {
namespace {

/// Later waves repeat the pattern of these.
constexpr Index kMostWaves = 16;
constexpr std::size_t kMostVisits = 100000;
/// Without rotation, workers that share lines of A or B stay neighbours in the same group of SMs.
constexpr double kLeastGain = 1.025;

/// In steps of a whole tile. A cluster's first block has its largest part.
double length_of(const Piece& piece, const Tiling& tiling) {
  // Not all of a step's time goes with its area.
  constexpr double kFixedShare = 0.2;
  const Place tile = piece.tile.at_most(tiling.rows, tiling.columns);
  const int unit = tiling.kernel == NativeKernel::kWgmma ? 64 : 32;
  const double area = real(Index{round_up(tile.rows, unit)} * round_up(tile.columns, 16)) /
                      real(Index{tiling.rows} * tiling.columns);
  return piece.steps * (kFixedShare + (1 - kFixedShare) * area);
}

}  // namespace

unsigned best_rotation(const Problem& problem, const Tiling& tiling, unsigned workers) {
  const TileScheduler scheduler(problem, tiling);
  if (problem.experts > 1 || scheduler.pieces() <= workers) return 0;
  // Such tiles spend their time on memory, which doesn't mind who waits for it.
  if (tiling.kernel == NativeKernel::kWgmma && tiling.steps(problem) == 1) return 0;
  std::vector<double> lengths;
  for (unsigned number = 0; number < std::min(scheduler.pieces(), kMostWaves * workers); ++number)
    lengths.push_back(length_of(scheduler.at(number), tiling));
  const auto longest_walk = [&](unsigned rotation) {
    double longest = 0;
    for (unsigned worker = 0; worker < workers; ++worker) {
      double walk = 0;
      for (unsigned at = worker; at < lengths.size(); at = scheduler.after(at, workers, rotation))
        walk += lengths[at];
      longest = std::max(longest, walk);
    }
    return longest;
  };

  const double even = std::reduce(lengths.begin(), lengths.end()) / workers;
  double to_beat = longest_walk(0) / kLeastGain;
  unsigned best = 0;
  const std::size_t rotations = std::min<std::size_t>(workers, kMostVisits / lengths.size());
  for (unsigned rotation = 1; rotation < rotations && to_beat > even; ++rotation) {
    const double longest = longest_walk(rotation);
    if (longest >= to_beat) continue;
    best = rotation;
    to_beat = longest;
  }
  return best;
}

}  // namespace gemmflops::gpu
