// How a tiling's blocks fill a card.
#pragma once

#include <cmath>

#include "device/device_info.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// How many blocks of this size an SM's shared memory holds. From 8.0 on, the system takes 1 KiB
/// for each.
inline int blocks_in_shared_memory(int bytes, const DeviceInfo& gpu) {
  return shared_bytes_per_sm(gpu.compute_capability) /
         (bytes + (gpu.compute_capability < 80 ? 0 : 1024));
}

/// Only the device knows how the rows are routed, so this is what random routing gives.
inline double experts_with_rows(const Problem& problem) {
  const double experts = real(problem.experts);
  return problem.experts == 1 ? 1 : -experts * std::expm1(-real(problem.m) / experts);
}

/// The tiles of this height that cover m. With experts, it is the mean for four typical counts of
/// rows, under a routing a little less even than chance.
inline double tiles_down(const Problem& problem, Index rows) {
  if (problem.experts == 1) return real(ceil_div(problem.m, rows));
  const double experts = experts_with_rows(problem);
  const double mean = real(problem.m) / experts;
  const double spread = std::sqrt(mean + mean * mean / 50);
  double tiles = 0;
  for (const double quantile : {-1.3, -0.4, 0.4, 1.3})
    tiles += std::ceil(std::max(mean + quantile * spread, 1.0) / real(rows)) / 4;
  return std::ceil(experts * tiles);
}

/// With those of a cluster that hang over the edge, and without stream-K's shares.
inline double count_blocks(const Problem& problem, const Tiling& tiling) {
  return tiles_down(problem, Index{tiling.rows} * tiling.cluster_down) *
         real(ceil_div(problem.n, Index{tiling.columns} * tiling.cluster_across) * problem.batch) *
         tiling.splits * tiling.multicast_blocks();
}

/// The blocks that fit at once in clusters of this size. A cluster lies within one group of SMs.
/// The groups differ from card to card, and this is the least that has been seen to fit.
inline int blocks_in_clusters(int size, int blocks_per_sm, const DeviceInfo& gpu) {
  constexpr int kSmsInGroup = 16;
  constexpr double kGroupsPerSm = 7.5 / 132;
  if (size <= 2) return gpu.processors * blocks_per_sm / size * size;
  const int in_group = kSmsInGroup * blocks_per_sm / size;
  return size * std::max(1, static_cast<int>(in_group * kGroupsPerSm * gpu.processors + 0.01));
}

/// The blocks that run at once. Pairs fill the SMs that multicast in fours strands: see
/// PersistentGrid.
inline int count_slots(const Tiling& tiling, const DeviceInfo& gpu) {
  const int size = tiling.cluster_blocks();
  if (tiling.sums_in_cluster) return blocks_in_clusters(size, tiling.blocks_per_sm, gpu);
  return std::max(1, gpu.processors * tiling.blocks_per_sm / size) * size;
}

/// The fewest blocks on each SM with which all of them run at once, or all that fit.
inline int blocks_on_an_sm(Tiling tiling, double blocks, const DeviceInfo& gpu) {
  const int most = tiling.blocks_per_sm;
  tiling.blocks_per_sm = 1;
  while (tiling.blocks_per_sm < most && count_slots(tiling, gpu) < blocks) ++tiling.blocks_per_sm;
  return tiling.blocks_per_sm;
}

inline bool takes_second_launch(const Tiling& tiling, double blocks, const DeviceInfo& gpu) {
  return tiling.multicast_blocks() == 4 && !tiling.sums_in_cluster &&
         (blocks > blocks_in_clusters(4, 1, gpu) || tiling.stream_k.tiles > 0);
}

}  // namespace gemmflops::gpu
