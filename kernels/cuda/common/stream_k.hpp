#pragma once

#include "device/device.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// Where the pieces of stream-K's tiles meet: see stream_k.cuh.
struct Fixup {
  void* sums = nullptr;
  /// One for each team of each tile. They are zero between launches.
  unsigned* arrivals = nullptr;
  int shares = 0;
};

class FixupScratch {
 public:
  FixupScratch(const Problem& problem, const Tiling& tiling, Device& device)
      : shares_(tiling.stream_k.shares) {
    constexpr Index kMostWarps = 32;
    constexpr Index kMostColumns = 256;
    const Index tiles = Index{tiling.stream_k.tiles} * tiling.cluster_blocks();
    if (tiles == 0) return;
    // Every warp has room for all its sums, whether or not the tile has their rows.
    const Index rows = std::max(round_up(tiling.rows, 64), 128);
    sums_ = device.allocate(tiles * (1 + shares_) * rows * kMostColumns * problem.sum_size());
    const Index arrival_bytes = tiles * kMostWarps * Index{sizeof(unsigned)};
    arrivals_ = device.allocate(arrival_bytes);
    device.set_bytes(arrivals_.get(), arrival_bytes, 0);
  }

  [[nodiscard]] Fixup fixup() const {
    return {sums_.get(), reinterpret_cast<unsigned*>(arrivals_.get()), shares_};
  }

 private:
  Buffer sums_;
  Buffer arrivals_;
  int shares_;
};

}  // namespace gemmflops::gpu
