// Tiles at C's edges are smaller. Where a matrix's count of tiles shares a factor with that of the
// workers, some workers would get only such tiles, and others none of them.
#pragma once

#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

/// The `rotation` for TileScheduler::after with which the last worker finishes soonest; 0 where
/// none gains enough. It follows from the shape alone.
unsigned best_rotation(const Problem& problem, const Tiling& tiling, unsigned workers);

}  // namespace gemmflops::gpu
