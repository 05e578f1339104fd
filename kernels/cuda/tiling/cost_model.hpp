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
  KernelCosts of_wgmma{2689.7, 176.1, 0.940, 3.04, 1570.2, 0.0219, 0.000135, 1.49, 1365.4, 0.0809, 1.04, 0.0364, 0.708, 2.26};
  KernelCosts of_mma{2884.2, 514.3, 0.971, 3.39, 2004.6, 0.0468, 0.000146, 1.12, 1826.3, 0.125, 0.964, 0.0353, 0.344, 0.620};
  KernelCosts of_register{5598.8, 1243.6, 0.982, 2.02, 1235.3, 0.0414, 0.000159, 1.38, 367.0, 0.135, 1.05, 0.0353, 0.533, 0.0341};
  KernelCosts of_gemv{4108.9, 240.0, 3.00, 0.731, 605.2, 0.0839, 0.00722, 2.03, 2837.8, 0.00520, 0.918, 0.00327, 0.825, 1.58};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.16, 1.19, 1.28, 1.23, 1.48, 1.54, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.10, 1.15, 1.18, 1.10, 0.841, 0.804, 2.04, 2.44, 2.37, 4.60, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{3.70, 2.06, 2.03};
  // clang-format on
  double tiled_pace = 5.16;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.04;
  double register_unaligned = 1.05;
  double mma_mn_major = 1.02;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.977;
  double shared_line_power = 0.0957;
  double request_power = 0.0186;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.18;
  double lone_promotion = 0.358;
  double block_scales = 1.02;
  /// Factors: on a step whose left operand passes through registers, likewise.
  double swapping = 0.883;
  double lone_swapping = 0.611;
  /// From a stage's release to its being full again.
  double refill = 1385.7;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.29;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.21;
  /// Factors: SMs that lie near each other fetch a line that both want only once.
  double merged_share = 0.580;
  double merged_if_misaligned = 0.0342;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 16.5;
  /// Factor: what a line that is multicast costs each of the two blocks.
  double multicast_share = 0.531;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.146;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.62;
  /// Factors: on writing without TMA, and straight from registers.
  double plain_stores = 0.764;
  double transposed_stores = 1.70;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 548.0;
  double ragged_memory = 1.21;
  /// Factor: on writing, with several warpgroups.
  double stagger = 1.01;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 146.1;
  double second_launch = 2428.9;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.400;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.58;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.18;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.815;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 138.7;
  /// Factor: on what is read from memory again.
  double reread = 1.13;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.03;
  double fixup = 5.96;
  double fixup_byte = 0.0290;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3127.1;
  double reduction_byte = 0.0846;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5919.1;
  double repack_weight = 2.93;
};

}  // namespace gemmflops::gpu
