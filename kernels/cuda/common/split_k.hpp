#pragma once

#include "device/device.hpp"

namespace gemmflops::gpu {

/// When C has too few tiles for the card, several blocks share a tile's k. Each writes its raw sums
/// to a copy of C here, and a second kernel adds the copies in a fixed order and applies alpha and
/// beta. Unlike atomics, that gives the same result every time.
class SplitK {
 public:
  SplitK(const Problem& problem, int splits, Device& device);

  /// Null with one split: the kernel then writes C itself.
  [[nodiscard]] void* partial_sums() const { return scratch_.get(); }

  void reduce(const Operands& operands, void* stream) const;

 private:
  Problem problem_;
  int splits_;
  Buffer scratch_;
  bool overlap_;
};

}  // namespace gemmflops::gpu
