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
  KernelCosts of_wgmma{1571.9, 187.9, 0.940, 3.71, 1606.0, 0.0281, 0.478, 1.16, 1385.3, 0.0637, 1.18, 0.0360, 2.37};
  KernelCosts of_dmma{1472.2, 33.2, 1.31, 3.10, 1442.9, 0.0485, 1.05, 1.19, 872.9, 0.0922, 1.10, 0.00806, 1.46};
  KernelCosts of_ffma{1395.8, 1104.9, 0.985, 9.75, 1506.7, 0.0317, 1.04, 1.11, 304.4, 0.121, 1.82, 0.0458, 0.447};
  KernelCosts of_mma{1911.5, 599.9, 0.971, 3.68, 1829.8, 0.0650, 1.02, 1.19, 1225.3, 0.116, 1.04, 0.0297, 1.30};
  KernelCosts of_register{1640.6, 1196.6, 0.982, 3.70, 2153.4, 0.0487, 1.18, 1.22, 1013.4, 0.115, 0.671, 0.0811, 0.571};
  KernelCosts of_gemv{116.9, 1128.1, 4.01, 0.137, 1137.0, 0.0130, 1.06, 1.48, 4021.5, 0.00321, 0.916, 0.00366, 11.2};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.12, 1.20, 1.26, 1.21, 1.47, 1.54, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.12, 1.13, 0.842, 0.841, 0.804, 2.05, 2.42, 2.25, 2.85, 4.31, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.87, 1.59};
  std::array<double, kWarpTileHeights.size()> dmma_pace{0.988, 1.04, 1.01, 0.937};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.838, 0.754, 0.780, 0.786};
  // clang-format on
  double tiled_pace = 5.21;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.06;
  double register_unaligned = 1.15;
  double mma_mn_major = 1.03;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.03;
  double dmma_reads_power = 0.0392;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.15;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.04;
  double ffma_shared_read = 3.35;
  double ffma_transposed_line = 0.827;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.28;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 1.66;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.09;
  double shared_line_power = 0.0225;
  double request_power = 0.00733;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.12;
  double lone_promotion = 0.394;
  double block_scales = 1.01;
  /// From a stage's release to its being full again.
  double refill = 1890.4;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 141.5;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.13;
  double half_line = 1.19;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.739;
  double merged_broken_share = 0.297;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 12.2;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.493;
  double four_share = 0.245;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 0.338;
  double short_rows = 1.70;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0162;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 3.13;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.300;
  double plain_stores = 0.983;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.448;
  double transposed_plain_stores = 1.68;
  double transposed_stores = 1.12;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 800.1;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 0.653;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 952.5;
  double ragged_memory = 1.34;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 20.9;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.970;
  double ping_pong_tile = 237.8;
  double ping_pong_between = 2.38;
  double ping_pong_exposed = 0.0689;
  /// What a wave gains if its pieces come from the queue.
  double queue_saving = 189.6;
  double per_cluster_block = 74.0;
  double second_launch = 3124.3;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.00600;
  double early_start_load = 0.670;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.84;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.18;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.485;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 1109.3;
  /// Factor: on what is read from memory again.
  double reread = 2.82;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0344;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3007.9;
  double reduction_byte = 0.0713;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5531.4;
  double repack_weight = 2.81;
};

}  // namespace gemmflops::gpu
