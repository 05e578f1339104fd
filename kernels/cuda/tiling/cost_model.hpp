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
  KernelCosts of_wgmma{1947.8, 198.7, 0.940, 3.33, 1327.1, 0.0280, 0.403, 1.11, 1309.8, 0.0625, 1.10, 0.0346, 1.53};
  KernelCosts of_mma{1842.2, 534.7, 0.971, 3.48, 2588.9, 0.0609, 1.02, 1.10, 1027.0, 0.104, 1.00, 0.0307, 0.365};
  KernelCosts of_register{3047.0, 1232.8, 0.982, 1.96, 961.2, 0.0509, 1.18, 1.20, 1572.1, 0.112, 0.686, 0.0669, 0.416};
  KernelCosts of_gemv{453.3, 327.3, 4.01, 0.467, 1472.6, 0.131, 1.06, 1.18, 5087.3, 0.00412, 0.897, 0.00336, 6.91};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.13, 1.21, 1.26, 1.21, 1.48, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.05, 1.11, 1.11, 0.902, 0.841, 0.804, 2.15, 2.53, 2.57, 2.35, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{3.00, 2.01, 1.76};
  // clang-format on
  double tiled_pace = 6.37;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.06;
  double register_unaligned = 1.23;
  double mma_mn_major = 1.03;

  /// wgmma's reads of shared memory, for each line: as a limit, and as power that slows the clock.
  double shared_line = 0.901;
  double shared_line_power = 0.102;
  double request_power = 0.00681;
  /// Factors: on a step that promotes, and on that of a lone warpgroup, which can't hide its
  /// adding.
  double promotion = 1.25;
  double lone_promotion = 0.322;
  double block_scales = 0.942;
  /// From a stage's release to its being full again.
  double refill = 1789.6;
  /// Factor: on the requests for lines that are shorter than a step.
  double short_line = 1.36;
  /// Factor: on the requests for lines that are misaligned, or come in halves.
  double broken_line = 1.19;
  /// Factor: SMs that lie near each other fetch an aligned line that both want only once.
  double merged_share = 0.529;
  /// Clusters land near each other if their numbers differ by less than about this.
  double near_clusters = 16.2;
  /// Factor: what a line that is multicast costs each of two blocks; its square for four.
  double multicast_share = 0.533;
  /// For each cluster of a wave that reads the same tile, and the power by which short rows add.
  double queued_reader = 2.14;
  double short_rows = 1.27;
  /// Factor: the share of its B that each further tile of an expert reads from memory again.
  double expert_reread = 0.131;
  /// Factor: on writing rows that TMA can't.
  double unaligned_chunk = 4.29;
  /// Factors: on writing without TMA, and straight from registers.
  double plain_stores = 0.816;
  double transposed_stores = 0.786;
  /// Factor: on the latter in memory, which gets half lines.
  double transposed_memory = 1.45;
  /// On writing, where a tile ends in part of a chunk: cycles, and a factor in memory.
  double ragged_tile = 602.5;
  double ragged_memory = 1.47;
  /// A warp's chunks go out one after the other, which costs as much as this many more rows.
  double chunk_rows = 5.27;
  /// For each square of a tile's width: the part of GELU that no other warpgroup's steps hide. The
  /// timings have no epilogues, so this comes from rows of the suite `todays-products`.
  double gelu = 0.0412;
  double per_cluster_block = 139.5;
  double second_launch = 2323.1;

  /// Factor: on the start, where the card has room for the next launch beside this one.
  double early_start = 0.510;
  /// A group of SMs has one path to L2. This is a request's time on a full card.
  double crowded_request = 3.51;
  /// Factor: SMs that idle in the last wave leave their power to the others.
  double idle_wave = 1.09;
  /// Factor: what a byte written to memory costs, against one read.
  double write_weight = 0.721;
  /// In bytes: what a jump to another row of C costs.
  double write_gap = 50.0;
  /// Factor: on what is read from memory again.
  double reread = 1.28;
  /// Factor: on the last wave, as stream-K's shares find less in L2.
  double stream_k_pace = 1.04;
  double fixup_byte = 0.0231;
  /// Split-K's second kernel, and for each byte that one of its SMs reads.
  double reduction = 3126.4;
  double reduction_byte = 0.0722;
  /// An operand's copy, and a factor on the time of its bytes.
  double repack = 5362.5;
  double repack_weight = 3.00;
};

}  // namespace gemmflops::gpu
