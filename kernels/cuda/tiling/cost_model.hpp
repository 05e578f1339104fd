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
  KernelCosts of_wgmma{1287.6, 194.4, 0.940, 3.44, 1539.7, 0.0175, 0.215, 1.28, 1361.5, 0.0598, 1.09, 0.0372, 2.57};
  KernelCosts of_dmma{1191.1, 35.3, 1.31, 3.23, 1659.6, 0.0327, 1.05, 1.19, 336.9, 0.0995, 1.05, 0.0129, 2.40};
  KernelCosts of_ffma{1322.9, 1089.9, 0.985, 9.53, 1411.6, 0.0236, 1.04, 1.11, 513.9, 0.112, 1.08, 0.0337, 0.496};
  KernelCosts of_mma{1774.7, 585.1, 0.971, 3.67, 2176.0, 0.0610, 1.02, 1.13, 1252.0, 0.108, 0.988, 0.0322, 1.03};
  KernelCosts of_register{1559.6, 1192.5, 0.982, 3.79, 2013.7, 0.0489, 1.18, 1.23, 1337.1, 0.0984, 0.691, 0.0871, 0.514};
  KernelCosts of_gemv{175.9, 976.5, 3.80, 0.155, 1252.5, 0.0442, 1.06, 1.33, 4865.9, 0.00328, 0.875, 0.00359, 9.59};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.12, 1.20, 1.27, 1.21, 1.47, 1.54, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.12, 1.14, 0.842, 0.841, 0.804, 2.10, 2.45, 2.39, 2.39, 3.92, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.93, 1.69};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.02, 1.08, 1.02, 0.948};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.865, 0.770, 0.782, 0.786};
  // clang-format on
  double tiled_pace = 5.34;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.05;
  double register_unaligned = 1.11;
  double mma_mn_major = 1.04;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.01;
  double dmma_reads_power = 0.0160;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.30;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.07;
  double ffma_shared_read = 3.16;
  double ffma_transposed_line = 0.672;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.29;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.09;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.01;
  double shared_line_power = 0.0475;
  double request_power = 0.00975;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.14;
  double lone_promotion = 0.239;
  double block_scales = 0.992;
  /// From a stage's release to its being full again.
  double refill = 1847.3;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 142.3;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.16;
  double half_line = 1.22;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.782;
  double merged_broken_share = 0.332;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 13.9;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.497;
  double four_share = 0.197;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 1.21;
  double short_rows = 1.26;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.186;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.62;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.461;
  double plain_stores = 1.38;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.611;
  double transposed_plain_stores = 2.98;
  double transposed_stores = 1.51;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 901.0;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 1.14;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 1195.5;
  double ragged_memory = 1.21;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 29.0;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 145.0;
  double second_launch = 2812.4;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.0823;
  double early_start_load = 0.289;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.83;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.22;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.663;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 232.4;
  /// Factor: on what is read from memory again.
  double reread = 2.62;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0399;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 2838.5;
  double reduction_byte = 0.0679;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5342.3;
  double repack_weight = 2.97;
};

}  // namespace gemmflops::gpu
