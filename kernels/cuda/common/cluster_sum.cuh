// Split-K within a cluster. Each block leaves its sums in its own shared memory. Then the blocks
// share out the tile, and each reads its part from all of them, adds in the order of the splits,
// and runs the epilogue. There is no second kernel, and no trip through L2.
#pragma once

#include "device/scalars.hpp"
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/ptx/cluster.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/tiling/cluster_sum.hpp"

namespace gemmflops::gpu {

/// The threads of a block that hold sums.
struct ClusterTeam {
  int thread;
  int threads;
  int splits;
  /// From a block to the one with the same tile's next split.
  int rank_stride;
};

/// `sums` lie `row` and `column` into `tile`. No thread may still be using `shared`.
template <class Epilogue, class Sums, class Sum = typename Sums::Sum>
__device__ void sum_in_cluster(const Epilogue& epilogue, const Sums& sums, const Place& tile,
                               int row, int column, void* shared, const ClusterTeam& team) {
  constexpr int kPack = 16 / sizeof(Sum);
  // Rows that a thread takes at once, for more loads in flight.
  constexpr int kRows = 4;
  const int pitch = cluster_sum_pitch(tile.columns);
  Epilogue::store(sums, tile.from(row, column), static_cast<Sum*>(shared) + row * pitch + column,
                  pitch, true);

  const int packs = ceil_div(max(tile.columns, 1), kPack);
  const int patches = tile.columns > 0 ? packs * ceil_div(max(tile.rows, 0), kRows) : 0;
  const unsigned first_rank = ptx::cluster_rank() - tile.split * team.rank_stride;
  ptx::cluster_sync_shared();
  // Warp by warp across the blocks, so that a small tile is shared out too.
#pragma unroll 1
  for (int i =
           (team.thread / 32 * team.splits + static_cast<int>(tile.split)) * 32 + team.thread % 32;
       i < patches; i += team.threads * team.splits) {
    const int top = i / packs * kRows;
    const int left = i % packs * kPack;
    const std::uint32_t own = ptx::shared_address(static_cast<Sum*>(shared) + top * pitch + left);
    Accumulators<Sum, Spacing<kRows, kRows>, Spacing<kPack, kPack>> total{};
#pragma unroll 2
    for (int split = 0; split < team.splits; ++split) {
      const std::uint32_t first = ptx::address_in_block(own, first_rank + split * team.rank_stride);
#pragma unroll
      for (int down = 0; down < kRows; ++down) {
        // A row that doesn't exist repeats the last, which keeps the loads free of branches.
        const int offset = min(down, tile.rows - top - 1) * pitch * static_cast<int>(sizeof(Sum));
        const auto part = copy_bits<Pack<Sum, kPack>>(ptx::load_from_cluster(first + offset));
#pragma unroll
        for (int lane = 0; lane < kPack; ++lane) total.values[down][lane] += part.lanes[lane];
      }
    }
    epilogue.write(total, tile.from(top, left));
  }
  // A block must not exit while another still reads its shared memory.
  ptx::cluster_arrive();
  ptx::cluster_wait();
}

}  // namespace gemmflops::gpu
