#pragma once

#include "device/device.hpp"
#include "kernels/cuda/common/output.hpp"

namespace gemmflops::gpu {

/// Split-K. When C has too few tiles for the card, several blocks share a tile's k. Each writes its
/// raw sums to a copy of C here, and a second kernel adds the copies in a fixed order and applies
/// the epilogue. Unlike atomics, that gives the same result every time.
class SplitK {
 public:
  SplitK(const Problem& problem, int splits, Device& device);

  /// Of the main kernel, which writes split s of matrix i as matrix i + s·batch. With one split it
  /// is C itself.
  [[nodiscard]] Output output(const Operands& operands) const;

  void reduce(const Operands& operands, void* stream) const;

 private:
  Problem problem_;
  int splits_;
  Buffer scratch_;
  bool pdl_;
};

}  // namespace gemmflops::gpu
