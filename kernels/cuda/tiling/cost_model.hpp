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
  KernelCosts of_wgmma{1341.2, 181.5, 0.940, 3.63, 1714.4, 0.0207, 0.133, 1.12, 1370.5, 0.0609, 1.14, 0.0378, 2.22};
  KernelCosts of_dmma{1182.7, 34.9, 1.32, 3.16, 1603.6, 0.0374, 1.05, 1.19, 813.7, 0.0869, 1.09, 0.0102, 2.22};
  KernelCosts of_ffma{1221.5, 1089.3, 0.985, 9.53, 1512.9, 0.0231, 1.04, 1.11, 387.3, 0.117, 1.26, 0.0389, 0.480};
  KernelCosts of_mma{1772.1, 589.1, 0.971, 3.72, 2071.5, 0.0621, 1.02, 1.14, 1314.1, 0.111, 1.01, 0.0318, 1.10};
  KernelCosts of_register{1569.1, 1190.3, 0.982, 3.82, 2078.0, 0.0494, 1.18, 1.22, 1248.5, 0.104, 0.672, 0.0863, 0.424};
  KernelCosts of_gemv{192.9, 973.0, 3.89, 0.149, 1191.8, 0.0270, 1.06, 1.35, 4786.3, 0.00326, 0.891, 0.00361, 10.4};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.12, 1.20, 1.26, 1.21, 1.47, 1.54, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.13, 1.15, 0.842, 0.841, 0.804, 2.12, 2.48, 2.38, 2.80, 4.04, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.90, 1.62};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.01, 1.07, 1.02, 0.944};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.854, 0.764, 0.778, 0.787};
  // clang-format on
  double tiled_pace = 5.92;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.05;
  double register_unaligned = 1.15;
  double mma_mn_major = 1.04;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.06;
  double dmma_reads_power = 0.0192;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.24;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.15;
  double ffma_shared_read = 3.21;
  double ffma_transposed_line = 0.716;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.29;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.10;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.04;
  double shared_line_power = 0.0333;
  double request_power = 0.00850;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.15;
  double lone_promotion = 0.382;
  double block_scales = 0.990;
  /// From a stage's release to its being full again.
  double refill = 1829.4;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 141.2;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.14;
  double half_line = 1.22;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.753;
  double merged_broken_share = 0.304;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 12.2;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.484;
  double four_share = 0.206;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 1.14;
  double short_rows = 1.31;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.107;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 5.33;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.379;
  double plain_stores = 1.33;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.448;
  double transposed_plain_stores = 2.44;
  double transposed_stores = 1.59;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 903.3;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 1.24;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 1094.4;
  double ragged_memory = 0.778;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 15.3;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.977;
  double ping_pong_tile = 210.9;
  double ping_pong_between = 1.89;
  double ping_pong_exposed = 0.657;
  /// Factor: on a wave whose pieces come from the queue.
  double queued_wave = 0.984;
  double per_cluster_block = 115.6;
  double second_launch = 2958.6;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.0335;
  double early_start_load = 0.373;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.88;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.22;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.655;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 507.7;
  /// Factor: on what is read from memory again.
  double reread = 2.60;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0385;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 2869.8;
  double reduction_byte = 0.0712;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5393.5;
  double repack_weight = 3.10;
};

}  // namespace gemmflops::gpu
