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
  KernelCosts of_wgmma{1156.8, 189.1, 0.940, 3.44, 1936.4, 0.0133, 0.137, 1.16, 1354.7, 0.0592, 1.11, 0.0415, 2.28};
  KernelCosts of_dmma{1080.3, 35.1, 1.31, 3.20, 1667.9, 0.0336, 1.05, 1.19, 523.9, 0.0926, 1.08, 0.0113, 2.24};
  KernelCosts of_ffma{1246.2, 1094.6, 0.985, 9.64, 1458.0, 0.0243, 1.04, 1.11, 434.0, 0.118, 1.19, 0.0361, 0.488};
  KernelCosts of_mma{1685.7, 586.3, 0.971, 3.71, 2309.6, 0.0595, 1.02, 1.11, 1278.2, 0.108, 0.988, 0.0318, 1.04};
  KernelCosts of_register{1466.2, 1195.9, 0.982, 3.64, 2090.8, 0.0475, 1.18, 1.22, 1321.8, 0.0996, 0.690, 0.0844, 0.431};
  KernelCosts of_gemv{184.3, 968.4, 3.84, 0.152, 1166.4, 0.0331, 1.06, 1.34, 4865.9, 0.00327, 0.880, 0.00360, 10.0};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.13, 1.20, 1.27, 1.22, 1.47, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.13, 1.15, 0.842, 0.841, 0.804, 2.19, 2.54, 2.55, 2.39, 4.33, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.90, 1.66};
  std::array<double, kWarpTileHeights.size()> dmma_pace{1.02, 1.08, 1.02, 0.948};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.864, 0.769, 0.780, 0.785};
  // clang-format on
  double tiled_pace = 6.18;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.05;
  double register_unaligned = 1.14;
  double mma_mn_major = 1.04;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.02;
  double dmma_reads_power = 0.0173;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.29;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.08;
  double ffma_shared_read = 3.19;
  double ffma_transposed_line = 0.651;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.29;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 2.09;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.02;
  double shared_line_power = 0.0402;
  double request_power = 0.00914;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.10;
  double lone_promotion = 0.252;
  double block_scales = 1.03;
  /// From a stage's release to its being full again.
  double refill = 1813.1;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 135.7;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.16;
  double half_line = 1.23;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.813;
  double merged_broken_share = 0.340;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 13.5;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.483;
  double four_share = 0.188;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 1.34;
  double short_rows = 1.14;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.168;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 6.84;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.474;
  double plain_stores = 1.65;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.492;
  double transposed_plain_stores = 3.38;
  double transposed_stores = 1.47;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 888.8;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 1.45;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 989.3;
  double ragged_memory = 1.01;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 24.0;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.952;
  double ping_pong_tile = 313.7;
  double ping_pong_between = 1.88;
  double ping_pong_exposed = 1.03;
  /// Factor: on a wave whose pieces come from the queue.
  double queued_wave = 0.998;
  double per_cluster_block = 151.1;
  double second_launch = 2762.1;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.0525;
  double early_start_load = 0.238;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.87;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.23;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.800;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 363.1;
  /// Factor: on what is read from memory again.
  double reread = 2.68;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0407;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 2869.7;
  double reduction_byte = 0.0697;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5506.2;
  double repack_weight = 3.26;
};

}  // namespace gemmflops::gpu
