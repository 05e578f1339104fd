#pragma once

#include "device/device.hpp"
#include "kernels/cuda/tiling/schedule.hpp"

namespace gemmflops::gpu {

/// Where the pieces of the tail's tiles meet: see tail.cuh.
struct TailMeeting {
  void* sums = nullptr;
  /// One for each warp of each tile. They are zero between launches.
  unsigned* arrivals = nullptr;
  int shares = 0;
};

class TailScratch {
 public:
  TailScratch(const Problem& problem, const Tiling& tiling, Device& device)
      : shares_(tiling.tail.shares) {
    constexpr Index kMostWarps = 32;
    const Index tiles = Index{tiling.tail.tiles} * tiling.cluster_blocks();
    if (tiles == 0) return;
    sums_ =
        device.allocate(tiles * (1 + shares_) * tiling.rows * tiling.columns * problem.sum_size());
    const Index arrival_bytes = tiles * kMostWarps * Index{sizeof(unsigned)};
    arrivals_ = device.allocate(arrival_bytes);
    device.set_bytes(arrivals_.get(), arrival_bytes, 0);
  }

  [[nodiscard]] TailMeeting meeting() const {
    return {sums_.get(), reinterpret_cast<unsigned*>(arrivals_.get()), shares_};
  }

 private:
  Buffer sums_;
  Buffer arrivals_;
  int shares_;
};

}  // namespace gemmflops::gpu
