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
  KernelCosts of_wgmma{1607.8, 207.0, 0.940, 3.58, 1426.8, 0.0256, 0.362, 0.991, 1322.7, 0.0572, 1.10, 0.0338, 2.40};
  KernelCosts of_dmma{802.0, 81.8, 1.35, 2.94, 1726.2, 0.0354, 1.05, 1.32, 689.7, 0.100, 1.04, 0.0137, 1.89};
  KernelCosts of_ffma{1939.4, 1027.1, 0.985, 7.64, 1289.9, 0.0334, 1.04, 1.11, 1194.6, 0.118, 0.677, 0.0389, 0.266};
  KernelCosts of_mma{1957.9, 559.4, 0.971, 3.59, 2700.3, 0.0709, 1.02, 1.05, 743.8, 0.0962, 1.01, 0.0310, 0.365};
  KernelCosts of_register{2511.0, 1208.1, 0.982, 1.96, 794.3, 0.0711, 1.18, 1.34, 1405.0, 0.109, 0.607, 0.0939, 0.388};
  KernelCosts of_gemv{371.7, 367.3, 4.19, 0.452, 1562.3, 0.119, 1.06, 1.05, 6903.6, 0.00411, 0.876, 0.00336, 8.70};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.11, 1.25, 1.24, 1.18, 1.43, 1.52, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.05, 1.11, 1.11, 0.902, 0.841, 0.804, 1.91, 2.23, 2.31, 2.30, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{2.84, 1.97, 1.73};
  std::array<double, kWarpTileHeights.size()> dmma_pace{0.987, 1.07, 1.02, 0.959};
  std::array<double, kWarpTileHeights.size()> ffma_pace{1.06, 0.967, 1.03, 0.968};
  // clang-format on
  double tiled_pace = 6.59;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.07;
  double register_unaligned = 1.19;
  double mma_mn_major = 1.07;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.17;
  double dmma_reads_power = 0.0185;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.23;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 2.53;
  double ffma_shared_read = 13.3;
  double ffma_transposed_line = 1.08;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.40;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 1.62;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.998;
  double shared_line_power = 0.0662;
  double request_power = 0.00629;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.30;
  double lone_promotion = 0.352;
  double block_scales = 0.918;
  /// From a stage's release to its being full again.
  double refill = 1841.3;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.12;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.17;
  /// Factor: SMs that lie near each other fetch an aligned line that both want only once.
  double merged_share = 0.541;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 14.0;
  /// Factor: what a line that is multicast costs each of two blocks; its square for four.
  double multicast_share = 0.518;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 3.36;
  double short_rows = 1.24;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.104;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.16;
  /// Factors: on writing without TMA, and straight from registers.
  double plain_stores = 0.520;
  double transposed_stores = 0.501;
  /// Factor: on the latter in memory, which gets half lines.
  double transposed_memory = 1.82;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 815.3;
  double ragged_memory = 1.78;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 4.87;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 152.7;
  double second_launch = 2878.8;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.357;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.72;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.21;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.593;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 75.5;
  /// Factor: on what is read from memory again.
  double reread = 2.01;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.08;
  double fixup_byte = 0.0298;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3289.4;
  double reduction_byte = 0.0881;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5290.5;
  double repack_weight = 3.03;
};

}  // namespace gemmflops::gpu
