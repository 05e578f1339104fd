// Split-K within a cluster. Each block leaves its sums in its own shared memory. Then the blocks
// share out the tile, and each reads its part from all of them, adds in a fixed order, and runs the
// epilogue. There is no second kernel, and no trip through L2.
#pragma once

#include "device/scalars.hpp"
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/ptx/cluster.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/tiling/cluster_sum.hpp"

namespace gemmflops::gpu {

/// The threads of a block that hold sums.
struct ClusterTeam {
  unsigned thread;
  unsigned threads;
  unsigned splits;
  /// From a block to the one with the same tile's next split.
  unsigned rank_stride;
};

/// The sums at `own`, which lies in `tile`. No thread may still be using `shared`.
template <class Epilogue, class Sums, class Sum = typename Sums::Sum>
__device__ void leave_for_cluster(const Sums& sums, const Place& own, const Place& tile,
                                  void* shared) {
  const int pitch = cluster_sum_pitch(tile.columns);
  const auto offset = static_cast<int>((own.row - tile.row) * pitch + (own.column - tile.column));
  Epilogue::template store<Space::kShared>(sums, own, static_cast<Sum*>(shared) + offset, pitch);
}

/// The whole team calls it, after leave_for_cluster.
template <class Sum, class Epilogue>
__device__ void add_in_cluster(const Epilogue& epilogue, const Place& tile, const void* shared,
                               const ClusterTeam& team) {
  constexpr int kPack = 16 / sizeof(Sum);
  // Rows that a thread takes at once, for more loads in flight.
  constexpr int kRows = 4;
  const int pitch = cluster_sum_pitch(tile.columns);
  ptx::cluster_arrive_after_shared_stores();

  // With a warp or two for each scheduler, every instruction of the loop shows in the time. So what
  // can be is worked out while the other blocks arrive.
  const auto packs = ceil_div<unsigned>(max(tile.columns, 1), kPack);
  const unsigned patches =
      tile.columns > 0 ? packs * ceil_div<unsigned>(max(tile.rows, 0), kRows) : 0;
  float per_pack = __fdividef(1, static_cast<float>(packs));
  Index corner = epilogue.index_of(tile);
  const std::uint32_t own = ptx::shared_address(shared);
  const unsigned rank = ptx::cluster_rank();
  const unsigned first_rank = rank - tile.split * team.rank_stride;
  unsigned end_rank = first_rank + team.splits * team.rank_stride;
  // Warp by warp across the blocks, so that a small tile is shared out too.
  unsigned patch = (team.thread / 32 * team.splits + tile.split) * 32 + team.thread % 32;
  asm volatile("" : "+f"(per_pack), "+l"(corner), "+r"(end_rank), "+r"(patch));
  ptx::cluster_wait();
#pragma unroll 1
  for (; patch < patches; patch += team.threads * team.splits) {
    // The half keeps the quotient clear of whole numbers, by far more than its error.
    const auto down = static_cast<unsigned>((static_cast<float>(patch) + 0.5F) * per_pack);
    const auto top = static_cast<int>(down * kRows);
    const auto left = static_cast<int>((patch - down * packs) * kPack);
    Accumulators<Sum, Spacing<kRows, kRows>, Spacing<kPack, kPack>> total{};
    // Returns the next block. Rows that don't exist lie within the buffer too, and are not stored.
    const auto read_from = [&](unsigned source, Pack<Sum, kPack>(&parts)[kRows]) {
      const std::uint32_t first =
          ptx::address_in_block(own + (top * pitch + left) * sizeof(Sum), source);
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        parts[i] =
            copy_bits<Pack<Sum, kPack>>(ptx::load_from_cluster(first + i * pitch * sizeof(Sum)));
      return source + team.rank_stride == end_rank ? first_rank : source + team.rank_stride;
    };
    // Each block starts at its own sums, so that no two read from the same block at once.
    unsigned source = rank;
#pragma unroll 1
    do {
      Pack<Sum, kPack> parts[2][kRows] = {};
      source = read_from(source, parts[0]);
      if (source != rank) source = read_from(source, parts[1]);
#pragma unroll
      for (const auto& part : parts)
        total.for_each(tile, [&](Sum& sum, int i, int j) { sum += part[i].lanes[j]; });
    } while (source != rank);
    epilogue.apply(total, tile.from(top, left));
    epilogue.store_at(total, tile.from(top, left), corner + top * epilogue.desc.stride + left);
  }
  // A block must not exit while another still reads its shared memory.
  ptx::cluster_arrive();
  ptx::cluster_wait();
}

/// Both at once, for sums that lie `row` and `column` into `tile`.
template <class Epilogue, class Sums>
__device__ void sum_in_cluster(const Epilogue& epilogue, const Sums& sums, const Place& tile,
                               int row, int column, void* shared, const ClusterTeam& team) {
  leave_for_cluster<Epilogue>(sums, tile.from(row, column), tile, shared);
  add_in_cluster<typename Sums::Sum>(epilogue, tile, shared, team);
}

}  // namespace gemmflops::gpu
