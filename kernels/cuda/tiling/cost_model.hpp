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
  KernelCosts of_mma{1906.4, 590.5, 0.971, 3.37, 1494.0, 0.0896, 1.02, 1.28, 1008.9, 0.0949, 1.02, 0.0337, 0.813};
  KernelCosts of_register{4316.7, 1283.8, 0.982, 1.95, 117.7, 0.0884, 1.18, 1.29, 871.6, 0.132, 0.652, 0.0767, 0.273};
  KernelCosts of_gemv{397.2, 245.0, 4.11, 0.511, 1154.5, 0.139, 1.06, 1.33, 4481.0, 0.00416, 0.891, 0.00334, 7.05};

  // Factors: a step's time over that of its arithmetic at the peak, for each row of a table.
  std::array<double, kRegisterTiles.size()> register_pace{1.11, 1.24, 1.25, 1.19, 1.46, 1.55, 1.20};
  std::array<double, kMmaTiles.size()> mma_pace{1.05, 1.14, 1.10, 0.902, 0.841, 0.804, 1.94, 2.55, 2.50, 3.87, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 1.90, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80, 2.40, 2.80};
  std::array<double, kTuringTiles.size()> turing_pace{2.40, 4.00, 2.40, 4.00};
  std::array<double, kGemvTiles.size()> gemv_pace{3.25, 2.07, 1.78};
  // clang-format on
  double tiled_pace = 6.79;
  /// Factors, for each operand that lies the less convenient way.
  double register_k_major = 1.07;
  double register_unaligned = 1.30;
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
