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
  KernelCosts of_wgmma{1496.2, 192.1, 0.940, 3.36, 1595.6, 0.0213, 0.499, 1.09, 1417.3, 0.0630, 1.14, 0.0388, 2.15};
  KernelCosts of_dmma{1414.7, 33.6, 1.31, 3.05, 1541.8, 0.0479, 1.05, 1.15, 561.5, 0.101, 1.12, 0.00872, 1.46};
  KernelCosts of_ffma{1201.3, 1055.0, 0.985, 8.78, 1862.8, 0.0287, 1.04, 1.11, 626.6, 0.102, 1.14, 0.0598, 0.453};
  KernelCosts of_mma{1886.1, 589.7, 0.971, 3.57, 1985.9, 0.0661, 1.02, 1.17, 1235.4, 0.110, 1.08, 0.0300, 1.11};
  KernelCosts of_register{1629.7, 1186.1, 0.982, 3.68, 2345.0, 0.0473, 1.18, 1.19, 1006.3, 0.109, 0.704, 0.0774, 0.496};
  KernelCosts of_gemv{97.6, 1138.2, 3.95, 0.131, 1183.5, 0.0142, 1.06, 1.47, 3990.8, 0.00301, 0.915, 0.00379, 11.0};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.11, 1.19, 1.25, 1.20, 1.45, 1.52, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.05, 1.11, 1.13, 0.842, 0.841, 0.804, 2.00, 2.43, 2.35, 2.60, 4.37, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{0.985, 1.86, 1.60};
  std::array<double, kWarpTileHeights.size()> dmma_pace{0.994, 1.04, 1.01, 0.937};
  std::array<double, kWarpTileHeights.size()> ffma_pace{0.832, 0.754, 0.787, 0.787};
  // clang-format on
  double tiled_pace = 5.19;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.07;
  double register_unaligned = 1.15;
  double mma_mn_major = 1.03;

  /// Factors: on dmma's reads of shared memory, as a limit and as power.
  double dmma_reads = 1.01;
  double dmma_reads_power = 0.0351;
  /// Factors: on dmma's stores straight from registers.
  double dmma_transposed_stores = 1.15;

  /// For each read of shared memory by one of ffma's schedulers: as issue slots, and as a limit.
  /// Then for each line that is transposed.
  double ffma_read = 7.02;
  double ffma_shared_read = 2.45;
  double ffma_transposed_line = 0.965;
  /// Factor: where a scheduler has only one warp with work.
  double ffma_lone_warp = 1.27;
  /// Factor: on its stores of Cᵀ, which are half lines.
  double ffma_transposed_stores = 1.34;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.01;
  double shared_line_power = 0.0579;
  double request_power = 0.0187;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.11;
  double lone_promotion = 0.256;
  double block_scales = 1.01;
  /// From a stage's release to its being full again.
  double refill = 1859.2;
  /// What a step adds to `least_step` if it passes A through registers.
  double turned_step = 131.0;
  /// Factors: on the requests for lines that are misaligned, and for those that come in halves.
  double misaligned_line = 1.12;
  double half_line = 1.23;
  /// Factors: SMs that lie near each other fetch a line that both want only once. That works less
  /// well for those two kinds.
  double merged_share = 0.746;
  double merged_broken_share = 0.301;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 13.1;
  /// Factors: what a line that is multicast costs each of two blocks, and each of four.
  double pair_share = 0.515;
  double four_share = 0.277;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 0.649;
  double short_rows = 1.57;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0155;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 2.85;
  /// Factors: on writing without TMA, for a block's last tile and for one that holds up the next.
  double last_plain_stores = 0.287;
  double plain_stores = 1.33;
  /// Factors: the same for Cᵀ, and with TMA.
  double last_transposed_plain_stores = 0.579;
  double transposed_plain_stores = 2.69;
  double transposed_stores = 1.57;
  /// Once a launch: a small product feels the barriers and the longer code of that way out.
  double transposed_ending = 800.7;
  /// Added to a factor, where promoting or turning leaves no registers for a finished tile.
  double unheld_stores = 0.777;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 984.7;
  double ragged_memory = 1.18;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 78.4;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  /// Ping-pong: a factor on the main loop, and the cycles of a hand-over. Then factors on the time
  /// between two main loops: as a limit, and for what follows the last.
  double ping_pong_pace = 0.970;
  double ping_pong_tile = 399.9;
  double ping_pong_between = 2.38;
  double ping_pong_exposed = 0.0536;
  /// What a wave gains if its pieces come from the queue.
  double queue_saving = 321.8;
  double per_cluster_block = 129.5;
  double second_launch = 2828.2;

  /// Factors: on the start, where the card has room for the next launch beside this one; and what
  /// is added to that for the share of the card that this one takes.
  double early_start = 0.0100;
  double early_start_load = 0.633;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.75;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.17;
  /// Factor: clusters of four draw more of the bandwidth, even where they have little to share.
  double bandwidth_of_fours = 1.18;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.650;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 527.4;
  /// Factor: on what is read from memory again.
  double reread = 3.12;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.06;
  double fixup_byte = 0.0328;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3157.7;
  double reduction_byte = 0.0671;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5459.2;
  double repack_weight = 2.83;
};

}  // namespace gemmflops::gpu
