// The constants of cost.cpp, in SM cycles unless they are factors. scripts/refit rewrites the
// numbers in place: see docs/kernels.md.
#pragma once

#include <array>

#include "kernels/cuda/gemv/tiles.hpp"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/register/tiles.hpp"

namespace gemmflops::gpu {

/// What every kernel has, in its own amounts.
struct KernelCosts {
  /// From the end of the kernel before to the first step.
  double start;
  /// A step's latencies, however small the tile.
  double least_step;
  /// Factor: how much longer than its arithmetic a step takes when the block has its SM to itself.
  double alone;
  /// For each line of 128 bytes that an SM asks of L2.
  double request;
  double tile;
  double written_byte;
  /// No later tile hides the writing of the last.
  double last_written_byte;
  /// With n blocks on an SM, the time between their main loops goes as n^(crowding - 1).
  double crowding;
  double cluster_sum;
  double cluster_sum_byte;
  /// Factor: the share of the memory's bandwidth that it reaches.
  double bandwidth;
  /// For each byte that one SM moves to or from memory: few SMs can't draw all the bandwidth.
  double memory_byte;
  /// Factor: under PDL a lone wave takes the slots as they come free, and crowds on some SMs.
  double unevenness;
};

struct CostModel {
  // clang-format off
  // In the order of KernelCosts' members.
  KernelCosts of_wgmma{3343.0, 191.1, 0.940, 2.48, 1109.4, 0.0312, 0.0167, 1.11, 873.8, 0.0971, 1.29, 0.0377, 0.977};
  KernelCosts of_mma{3159.5, 478.2, 0.971, 3.28, 2321.6, 0.0450, 0.000368, 0.991, 3359.7, 0.115, 1.10, 0.0354, 0.371};
  KernelCosts of_register{4950.5, 1197.1, 1.04, 3.54, 1336.7, 0.0423, 0.000315, 1.31, 875.1, 0.143, 0.859, 0.0207, 0.489};
  KernelCosts of_gemv{5430.9, 313.6, 3.00, 0.921, 1107.1, 0.101, 0.0102, 1.34, 3660.1, 0.00843, 0.941, 0.00387, 0.873};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.06, 1.14, 1.22, 1.18, 1.42, 1.48, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.11, 1.15, 1.21, 1.08, 0.841, 0.804, 2.47, 2.20, 2.86, 1.60, 1.60, 1.60};
  std::array<double, kGemvTiles.size()> gemv_pace{3.40, 2.11, 1.94};
  // clang-format on
  double tiled_pace = 5.02;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.08;
  double register_unaligned = 1.08;
  double mma_mn_major = 1.03;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 1.09;
  double shared_line_power = 0.0861;
  double request_power = 0.114;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.16;
  double lone_promotion = 0.327;
  double block_scales = 1.03;
  /// From a stage's release to its being full again.
  double refill = 1637.9;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.52;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.20;
  /// Factors: SMs that lie near each other fetch a line that both want only once.
  double merged_share = 0.540;
  double merged_if_misaligned = 0.0401;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 8.33;
  /// Factor: what a line that is multicast costs each of the two blocks.
  double multicast_share = 0.447;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.163;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.30;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 796.8;
  double ragged_memory = 0.748;
  /// Factor: on writing, with several warpgroups.
  double stagger = 1.10;
  double per_cluster_block = 228.1;
  double second_launch = 2100.0;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.419;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.95;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.21;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.706;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.01;
  double fixup = 10.7;
  double fixup_byte = 0.0316;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3649.6;
  double reduction_byte = 0.0827;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5793.3;
  double repack_weight = 3.65;
};

}  // namespace gemmflops::gpu
