// The constants of cost.cpp, in SM cycles unless they are factors. scripts/refit rewrites the
// numbers in place: see docs/kernels.md.
#pragma once

#include <array>

#include "kernels/cuda/gemv/tiles.hpp"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/persistent/layout.hpp"
#include "kernels/cuda/register/tiles.hpp"

namespace gemmflops::gpu {

/// What every kernel has, in its own amounts.
struct KernelCosts {
  /// From the end of the kernel before to the first step.
  double start;
  /// A step's latencies, however small the tile.
  double least_step;
  /// Factor: how much longer than its arithmetic a step takes when a small block has its SM to
  /// itself.
  double alone;
  /// For each line of 128 bytes that an SM asks of L2.
  double request;
  double tile;
  double written_byte;
  /// Factor: the share of the last tile's ending that comes after memory has delivered all.
  double exposed;
  /// With n blocks on an SM, the time between their main loops goes as n^(crowding - 1).
  double crowding;
  double cluster_sum;
  double cluster_sum_byte;
  /// Factor: the share of the memory's bandwidth that it reaches.
  double bandwidth;
  /// For each byte that one SM moves to or from memory: few SMs can't draw all the bandwidth.
  double memory_byte;
  /// Factor: the steps that filling and draining the pipeline cost.
  double first_step;
};

struct CostModel {
  // clang-format off
  // In the order of KernelCosts' members.
  KernelCosts of_wgmma{1300.2, 189.3, 0.940, 3.88, 1811.3, 0.0217, 0.281, 0.955, 1198.2, 0.0511, 1.10, 0.0373, 2.28};
  KernelCosts of_dmma{1118.2, 62.0, 1.29, 2.94, 1732.5, 0.0323, 1.05, 1.17, 794.9, 0.0809, 1.09, 0.0102, 2.25};
  KernelCosts of_ffma{1204.0, 1041.7, 0.985, 9.04, 1479.4, 0.0219, 1.04, 1.11, 667.6, 0.121, 1.15, 0.0413, 0.515};
  KernelCosts of_mma{1556.2, 575.2, 0.971, 3.36, 2152.3, 0.0590, 1.02, 1.16, 1266.0, 0.109, 1.01, 0.0319, 0.754};
  KernelCosts of_register{1601.5, 1208.2, 0.982, 1.94, 1872.8, 0.0462, 1.18, 1.23, 1365.0, 0.0976, 0.761, 0.0871, 0.412};
  KernelCosts of_gemv{470.1, 962.3, 4.13, 0.365, 1461.0, 0.0588, 1.06, 1.26, 5306.1, 0.00408, 0.897, 0.00337, 8.01};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.12, 1.20, 1.26, 1.21, 1.47, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{0.998, 1.06, 1.08, 0.842, 0.841, 0.804, 2.13, 2.50, 2.61, 4.39, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{1.47, 1.85, 1.64};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.02, 1.08, 1.01, 0.940};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.897, 0.814, 0.821, 0.825};
  // clang-format on
  double tiled_pace = 6.23;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.06;
  double register_unaligned = 1.15;
  double mma_mn_major = 1.03;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.03;
  double dmma_reads_power = 0.0231;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.31;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 5.97;
  double ffma_shared_read = 9.61;
  double ffma_transposed_line = 0.760;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.32;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.22;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.957;
  double shared_line_power = 0.0264;
  double request_power = 0.00483;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.25;
  double lone_promotion = 0.230;
  double block_scales = 0.966;
  /// From a stage's release to its being full again.
  double refill = 1898.4;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 0.644;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.13;
  /// Factor: SMs that lie near each other fetch an aligned line that both want only once.
  double merged_share = 0.773;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 16.8;
  /// Factor: what a line that is multicast costs each of two blocks; its square for four.
  double multicast_share = 0.483;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 3.77;
  double short_rows = 1.04;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.148;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.67;
  /// Factors: on writing without TMA; and on writing Cᵀ, with it and without.
  double plain_stores = 0.332;
  double transposed_stores = 1.13;
  double transposed_plain_stores = 1.88;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 1200.2;
  double ragged_memory = 1.13;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 1.51;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 180.7;
  double second_launch = 2992.1;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.164;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.36;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.22;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.818;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 265.0;
  /// Factor: on what is read from memory again.
  double reread = 2.30;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.07;
  double fixup_byte = 0.0417;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3065.4;
  double reduction_byte = 0.0731;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5533.7;
  double repack_weight = 2.89;
};

}  // namespace gemmflops::gpu
