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
  KernelCosts of_wgmma{1684.9, 173.0, 0.940, 3.65, 1619.0, 0.0262, 0.284, 1.13, 1278.0, 0.0589, 1.16, 0.0353, 2.34};
  KernelCosts of_dmma{1507.7, 34.0, 1.32, 3.15, 1442.2, 0.0492, 1.05, 1.19, 963.8, 0.0919, 1.11, 0.00869, 1.39};
  KernelCosts of_ffma{1525.6, 1081.7, 0.985, 9.63, 1572.8, 0.0276, 1.04, 1.11, 313.0, 0.114, 1.57, 0.0466, 0.376};
  KernelCosts of_mma{1888.9, 598.3, 0.971, 3.70, 1880.7, 0.0660, 1.02, 1.18, 1176.3, 0.117, 1.04, 0.0295, 1.05};
  KernelCosts of_register{1721.4, 1193.5, 0.982, 3.97, 2164.2, 0.0497, 1.18, 1.22, 1111.0, 0.110, 0.669, 0.0847, 0.491};
  KernelCosts of_gemv{140.5, 1117.8, 3.80, 0.141, 1146.7, 0.0163, 1.06, 1.45, 4075.5, 0.00323, 0.911, 0.00364, 10.9};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.12, 1.19, 1.26, 1.21, 1.47, 1.54, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.13, 1.14, 0.842, 0.841, 0.804, 2.18, 2.51, 2.47, 2.94, 4.53, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.94, 1.65};
  std::array<double, kWarpTileHeights.size()> dmma_pace{0.990, 1.04, 1.01, 0.936};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.861, 0.763, 0.788, 0.794};
  // clang-format on
  double tiled_pace = 5.35;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.06;
  double register_unaligned = 1.12;
  double mma_mn_major = 1.03;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.05;
  double dmma_reads_power = 0.0269;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.15;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 6.92;
  double ffma_shared_read = 3.29;
  double ffma_transposed_line = 0.814;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.29;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 1.87;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.06;
  double shared_line_power = 0.0174;
  double request_power = 0.00741;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.15;
  double lone_promotion = 0.524;
  double block_scales = 0.970;
  /// From a stage's release to its being full again.
  double refill = 1855.1;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 149.6;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.14;
  double half_line = 1.20;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.724;
  double merged_broken_share = 0.298;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 11.6;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.477;
  double four_share = 0.203;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 0.306;
  double short_rows = 1.74;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0304;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 3.70;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.276;
  double plain_stores = 0.970;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.454;
  double transposed_plain_stores = 1.73;
  double transposed_stores = 1.14;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 796.6;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 0.650;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 928.3;
  double ragged_memory = 0.932;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 25.6;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.963;
  double ping_pong_tile = 231.8;
  double ping_pong_between = 2.35;
  double ping_pong_exposed = 0.170;
  /// Factor: on a wave whose pieces come from the queue.
  double queued_wave = 0.979;
  double per_cluster_block = 90.5;
  double second_launch = 2963.7;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.0103;
  double early_start_load = 0.731;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.88;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.24;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.552;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 903.1;
  /// Factor: on what is read from memory again.
  double reread = 2.73;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.07;
  double fixup_byte = 0.0372;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 2855.4;
  double reduction_byte = 0.0699;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5449.9;
  double repack_weight = 3.19;
};

}  // namespace gemmflops::gpu
