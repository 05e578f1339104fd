// What varies between the forms of the wgmma kernel. In bytes they are alike: a stage holds 128
// bytes of k, and an instruction takes 32.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/ptx/cluster.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/wgmma/plan.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

/// A dtype as the tensor cores multiply it.
template <Dtype kDtype, Arithmetic kHow>
struct Math : Types<kDtype> {
  using Epilogue = EpilogueOf<kDtype>;
  static constexpr Arithmetic kArithmetic = kHow;
  static constexpr int kProducts = 4;
  /// The quarters of A's and of B's lines that a promoted stage multiplies, in order.
  __device__ static constexpr int2 quarters(int product) { return {product, product}; }
};

template <class Math, int kTileRows>
struct WgmmaConfig : Math {
  using typename Math::Sum;

  static constexpr int kRows = kTileRows;
  static constexpr int kMostColumns = widest_tile(Math::kArithmetic, Math::kInput, kRows);
  static constexpr int kDepth = kLineBytes / size_of(Math::kInput);
  static constexpr bool kTurns = turns(Math::kArithmetic);
  using Sums = Accumulators<Sum, std::conditional_t<kTurns, Spacing<2, 2>, Spacing<2, 1, 8>>,
                            Spacing<kMostColumns / 4, 2, 8>>;

  /// The row of the tile that a consumer thread's first sums lie in. Rows that pass through
  /// registers can be dealt out freely: in neighbouring pairs, and so that the reads of half a warp
  /// meet no bank twice.
  __device__ static int first_row(int warp, int lane) {
    if constexpr (kTurns)
      return warp / 2 * 32 + warp % 2 * 8 + (lane & 8) * 2 + (lane & 16) / 4 + (lane & 4) / 2;
    return warp * kWarpRows + lane / 4;
  }

  /// From a warp's first row to the one that the instruction counts as `row`. It adds up bit by
  /// bit.
  __device__ static int row_in_warp(int row) {
    return kTurns ? first_row(0, row % 8 * 4) + row / 8 : row;
  }

  static constexpr int kConsumers = kRows / kWarpgroupRows;
  static constexpr int kThreads = 128 * (1 + kConsumers);
  /// One consumer leaves half of the SM's 65536 registers to a second block.
  static constexpr int kBlocksPerSm = kConsumers == 1 ? 2 : 1;
  /// setmaxnreg shares out what the block starts with, which is a multiple of 8 a thread.
  static constexpr int kRegistersAtLaunch = 65536 / kBlocksPerSm / kThreads / 8 * 8;
  static constexpr int kProducerRegisters = kConsumers == 3 ? 32 : 40;
  static constexpr int kConsumerRegisters =
      (kRegistersAtLaunch * (1 + kConsumers) - kProducerRegisters) / kConsumers;

  static constexpr bool kPromotes = promotes(Math::kArithmetic);
  /// Only `split` has a Condition.
  static constexpr bool kIsConditional = Math::kArithmetic == Arithmetic::kFp16x3;
  static constexpr bool kBlockScaled = Math::kArithmetic == Arithmetic::kBlockScaled;
  static constexpr bool kTakesMnMajor = size_of(Math::kInput) == 2 && !kPromotes;
  static constexpr bool kLoadsMnMajor = kTakesMnMajor || kTurns;
  static constexpr bool kStagesVectors =
      stages_vectors(Math::kArithmetic, kRows) && std::is_same_v<Sum, float>;

  /// Two warpgroups that promote play ping-pong: they use the tensor cores in turn. Left alone they
  /// can fall into step and add at the same time, which costs up to 9%.
  static constexpr bool kPingPong = kPromotes && kConsumers == 2;

  static constexpr int kChunkBytes = chunk_bytes(kRows);
  static constexpr int kChunkWords = kWarpRows * kChunkBytes / 4 / 32;
  /// Chunks of the dtype's own output that can wait in registers. 48 of those are for addresses and
  /// loop counts, and promoting leaves none. A lone warpgroup's tiles are too small to gain.
  static constexpr int kHeldChunks =
      kPromotes || kTurns || kConsumers == 1
          ? 0
          : std::min<int>((kConsumerRegisters - 48 - kMostColumns / 2) / kChunkWords,
                          kMostColumns * sizeof(typename Math::Output) / kChunkBytes - 2);
};

/// The kernel's second argument: in the first, their alignment would push the plan to another line.
struct WgmmaMaps {
  /// Of A and of B, and then those for their edges.
  CUtensorMap inputs[4];
  /// Of C, or of the partial sums. Unset unless `c_is_aligned`.
  CUtensorMap c;
};

template <class Config>
struct WgmmaParameters {
  WgmmaPlan plan;
  const std::int32_t* expert_offsets;
  bool c_is_aligned;
  bool has_vectors;
  /// The sums are those of Cᵀ.
  bool is_swapped;
  /// Through TileWriter::write_plainly; and whether that is all that there is to do.
  bool stores_plainly;
  bool only_stores;
  /// The steps by which a warpgroup ends a tile before the next one does.
  int stagger_steps;
  /// The least that a warpgroup without rows takes for a step.
  unsigned idle_step_cycles;
  ptx::Eviction c_eviction;
  /// Without what `vectors` has.
  typename Config::Epilogue epilogue;
  Fixup fixup;
  BlockScales block_scales;
  /// Only for its bias, its scales and alpha: see mailbox.cuh.
  typename Config::Epilogue vectors;
  Condition condition;

  /// Within their cluster, of the blocks that fill each other's stages.
  [[nodiscard]] __device__ unsigned first_rank() const {
    return ptx::cluster_rank() & ~(plan.multicast_blocks() - 1);
  }
};

}  // namespace gemmflops::gpu
