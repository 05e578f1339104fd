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
  KernelCosts of_wgmma{1319.4, 199.2, 0.940, 3.65, 1766.1, 0.0321, 0.420, 1.01, 1300.6, 0.0555, 1.03, 0.0355, 2.46};
  KernelCosts of_dmma{990.2, 66.0, 1.27, 2.83, 1913.5, 0.0321, 1.05, 1.19, 962.6, 0.0727, 1.04, 0.0110, 2.70};
  KernelCosts of_ffma{1395.7, 770.3, 0.985, 8.32, 1415.3, 0.0201, 1.04, 1.11, 896.3, 0.122, 0.997, 0.0454, 0.509};
  KernelCosts of_mma{1774.0, 586.6, 0.971, 3.40, 2040.0, 0.0652, 1.02, 1.19, 1132.4, 0.112, 0.986, 0.0347, 0.640};
  KernelCosts of_register{1767.3, 1228.0, 0.982, 1.95, 1529.6, 0.0497, 1.18, 1.29, 1594.2, 0.0929, 0.828, 0.0954, 0.529};
  KernelCosts of_gemv{410.0, 753.9, 4.03, 0.409, 1738.8, 0.0788, 1.06, 1.12, 6338.3, 0.00409, 0.884, 0.00336, 7.16};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.13, 1.20, 1.27, 1.21, 1.48, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{0.995, 1.06, 1.07, 0.842, 0.841, 0.804, 2.05, 2.47, 2.46, 3.25, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{2.30, 1.95, 1.70};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.04, 1.09, 1.03, 0.953};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.936, 0.821, 0.828, 0.840};
  // clang-format on
  double tiled_pace = 5.89;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.06;
  double register_unaligned = 1.16;
  double mma_mn_major = 1.03;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.05;
  double dmma_reads_power = 0.0213;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.31;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 5.89;
  double ffma_shared_read = 10.5;
  double ffma_transposed_line = 0.922;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.41;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.32;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.987;
  double shared_line_power = 0.0289;
  double request_power = 0.00515;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.35;
  double lone_promotion = 0.328;
  double block_scales = 0.877;
  /// From a stage's release to its being full again.
  double refill = 1840.5;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.01;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.13;
  /// Factor: SMs that lie near each other fetch an aligned line that both want only once.
  double merged_share = 0.650;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 14.2;
  /// Factor: what a line that is multicast costs each of two blocks; its square for four.
  double multicast_share = 0.501;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 5.92;
  double short_rows = 0.928;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0975;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 2.99;
  /// Factors: on writing without TMA; and on writing Cᵀ, with it and without.
  double plain_stores = 0.212;
  double transposed_stores = 1.13;
  double transposed_plain_stores = 1.35;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 1168.0;
  double ragged_memory = 1.45;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 2.14;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 132.9;
  double second_launch = 3242.9;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.257;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.33;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.23;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.621;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 169.0;
  /// Factor: on what is read from memory again.
  double reread = 2.32;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.07;
  double fixup_byte = 0.0386;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3005.3;
  double reduction_byte = 0.0783;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5636.8;
  double repack_weight = 2.92;
};

}  // namespace gemmflops::gpu
