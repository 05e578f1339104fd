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
  KernelCosts of_wgmma{1138.9, 196.2, 0.940, 3.25, 1387.8, 0.0226, 0.617, 1.33, 1414.2, 0.0663, 1.09, 0.0396, 2.41};
  KernelCosts of_dmma{1158.3, 33.3, 1.32, 3.10, 1289.8, 0.0392, 1.05, 1.24, 626.5, 0.0856, 1.04, 0.00852, 2.15};
  KernelCosts of_ffma{1240.0, 1047.8, 0.985, 9.25, 1446.5, 0.0195, 1.04, 1.11, 598.4, 0.109, 1.30, 0.0507, 0.530};
  KernelCosts of_mma{1948.7, 575.7, 0.971, 3.60, 2296.6, 0.0643, 1.02, 1.14, 1263.7, 0.0951, 1.08, 0.0323, 1.54};
  KernelCosts of_register{1574.4, 1195.5, 0.982, 3.57, 1999.1, 0.0519, 1.18, 1.23, 1137.7, 0.107, 0.700, 0.0850, 0.575};
  KernelCosts of_gemv{98.1, 1022.9, 4.13, 0.130, 1188.4, 0.0131, 1.06, 1.45, 4413.1, 0.00300, 0.901, 0.00380, 10.7};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.13, 1.21, 1.27, 1.22, 1.48, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.05, 1.12, 1.14, 0.842, 0.841, 0.804, 1.98, 2.33, 2.31, 2.49, 3.67, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.79, 1.58};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.02, 1.08, 1.03, 0.957};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.841, 0.757, 0.771, 0.781};
  // clang-format on
  double tiled_pace = 5.37;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.05;
  double register_unaligned = 1.17;
  double mma_mn_major = 1.02;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.07;
  double dmma_reads_power = 0.0457;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.24;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.62;
  double ffma_shared_read = 2.45;
  double ffma_transposed_line = 0.654;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.30;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.10;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.06;
  double shared_line_power = 0.0807;
  double request_power = 0.0223;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.07;
  double lone_promotion = 0.163;
  double block_scales = 1.00;
  /// From a stage's release to its being full again.
  double refill = 1786.9;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 166.9;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.14;
  double half_line = 1.25;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.833;
  double merged_broken_share = 0.278;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 17.0;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.536;
  double four_share = 0.313;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 0.446;
  double short_rows = 1.63;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0132;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 2.93;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.444;
  double plain_stores = 1.12;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.573;
  double transposed_plain_stores = 2.14;
  double transposed_stores = 1.45;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 954.4;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 0.794;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 1214.1;
  double ragged_memory = 1.39;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 53.4;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.960;
  double ping_pong_tile = 458.0;
  double ping_pong_between = 2.41;
  double ping_pong_exposed = 0.0342;
  /// What a wave gains if its pieces come from the queue.
  double queue_saving = 205.2;
  double per_cluster_block = 159.8;
  double second_launch = 2778.8;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.00715;
  double early_start_load = 0.407;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.71;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.12;
  /// Factor: clusters of four draw more of the bandwidth, even where they have little to share.
  double bandwidth_of_fours = 1.18;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.516;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 660.7;
  /// Factor: on what is read from memory again.
  double reread = 3.54;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0279;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3377.8;
  double reduction_byte = 0.0683;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5466.6;
  double repack_weight = 2.61;
};

}  // namespace gemmflops::gpu
