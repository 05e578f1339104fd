#pragma once

#include "device/device.hpp"
#include "kernels/cuda/common/output.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// Split-K through global memory. When C has too few tiles for the card, several blocks share a
/// tile's k. Each writes its raw sums to a copy of C here, and a second kernel adds the copies in a
/// fixed order and runs the epilogue. Unlike atomics, that gives the same result every time. It
/// does nothing for a tiling without splits, or one that sums in its clusters.
class SplitK {
 public:
  SplitK(const Problem& problem, const Tiling& tiling, Device& device);

  /// What the main kernel is to write.
  [[nodiscard]] Output first_output(const Output& output) const;

  void reduce(const Output& output, void* stream) const;

 private:
  Dtype dtype_;
  int splits_;
  Buffer scratch_;
  bool pdl_;
};

}  // namespace gemmflops::gpu
