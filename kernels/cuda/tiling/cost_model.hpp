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
  /// Factor: the steps that filling and draining the pipeline cost.
  double first_step;
};

struct CostModel {
  // clang-format off
  // In the order of KernelCosts' members.
  KernelCosts of_wgmma{2985.4, 177.3, 0.940, 2.74, 1368.4, 0.0232, 0.000242, 1.25, 1270.1, 0.0806, 1.19, 0.0355, 0.786, 2.31};
  KernelCosts of_mma{2791.4, 549.9, 0.971, 3.37, 2757.1, 0.0377, 0.000178, 0.986, 2020.0, 0.125, 1.06, 0.0352, 0.405, 0.430};
  KernelCosts of_register{6006.2, 1169.9, 0.982, 2.30, 1358.8, 0.0386, 0.000195, 1.27, 662.9, 0.151, 0.889, 0.0224, 0.471, 0.0459};
  KernelCosts of_gemv{5231.5, 240.2, 3.00, 0.797, 761.4, 0.0876, 0.00844, 1.69, 2723.8, 0.00542, 0.948, 0.00341, 0.920, 0.976};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.07, 1.11, 1.19, 1.14, 1.39, 1.45, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.07, 1.13, 1.17, 1.04, 0.841, 0.804, 2.16, 2.42, 2.18, 2.22, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{3.36, 2.12, 1.74};
  // clang-format on
  double tiled_pace = 4.61;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.09;
  double register_unaligned = 1.03;
  double mma_mn_major = 1.02;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.918;
  double shared_line_power = 0.0966;
  double request_power = 0.0206;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.30;
  double lone_promotion = 0.437;
  double block_scales = 0.919;
  /// Factors: on a step whose left operand passes through registers, likewise.
  double swapping = 0.899;
  double lone_swapping = 0.666;
  /// From a stage's release to its being full again.
  double refill = 1417.6;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.15;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.18;
  /// Factors: SMs that lie near each other fetch a line that both want only once.
  double merged_share = 0.485;
  double merged_if_misaligned = 0.0458;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 11.1;
  /// Factor: what a line that is multicast costs each of the two blocks.
  double multicast_share = 0.531;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.0925;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.35;
  /// Factors: on writing without TMA, and straight from registers.
  double plain_stores = 0.428;
  double transposed_stores = 1.92;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 653.7;
  double ragged_memory = 1.06;
  /// Factor: on writing, with several warpgroups.
  double stagger = 1.21;
  double per_cluster_block = 140.0;
  double second_launch = 2346.4;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.387;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.55;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.29;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.856;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 204.4;
  /// Factor: on what is read from memory again.
  double reread = 1.20;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.03;
  double fixup = 6.92;
  double fixup_byte = 0.0287;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3403.0;
  double reduction_byte = 0.0904;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5517.0;
  double repack_weight = 3.17;
};

}  // namespace gemmflops::gpu
