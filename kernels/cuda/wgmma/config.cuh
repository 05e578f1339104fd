// What varies between the forms of the wgmma kernel. In bytes they are alike: a stage holds 128
// bytes of k, and an instruction takes 32.
#pragma once

#include <algorithm>

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

/// A dtype as the tensor cores multiply it.
template <Dtype kDtype, Arithmetic kHow>
struct Math : Types<kDtype> {
  using Epilogue = EpilogueOf<kDtype>;
  static constexpr Dtype kType = kDtype;
  static constexpr Arithmetic kArithmetic = kHow;
  static constexpr int kProducts = 4;
  /// The quarters of A's and of B's lines that a promoted stage multiplies, in order.
  __device__ static constexpr int2 quarters(int product) { return {product, product}; }
};

template <class Math, int kTileRows, bool kIsPingPong = false>
struct WgmmaConfig : Math, BlockShape<kTileRows> {
  using typename Math::Sum;
  using Block = BlockShape<kTileRows>;
  using Block::kConsumers;
  using Block::kRows;

  /// The warpgroups take whole tiles in turn. Otherwise each has one slab of 64 rows of every tile.
  static constexpr bool kPingPong = kIsPingPong;
  static constexpr int kSlabs = kPingPong ? kConsumers : 1;
  static constexpr int kStageReaders = kConsumers / kSlabs;
  static constexpr int kMostColumns =
      kPingPong ? kWidestPingPongTile : widest_tile(Math::kArithmetic, Math::kInput, kRows);
  static constexpr int kDepth = kLineBytes / size_of(Math::kInput);
  static constexpr bool kTurns = Math::kArithmetic == Arithmetic::kTurned;
  static constexpr bool kMaySwap = may_swap(Math::kType, Math::kArithmetic);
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

  static constexpr bool kWarpsWorkAlone = false;

  static constexpr bool kPromotes = promotes(Math::kArithmetic);
  /// Only `split` has a Condition.
  static constexpr bool kIsConditional = Math::kArithmetic == Arithmetic::kFp16x3;
  static constexpr bool kBlockScaled = Math::kArithmetic == Arithmetic::kBlockScaled;
  static constexpr bool kTakesMnMajor = size_of(Math::kInput) == 2 && !kPromotes;
  static constexpr bool kLoadsMnMajor = kTakesMnMajor || kTurns;
  static constexpr bool kStagesVectors =
      stages_vectors(Math::kArithmetic, kRows) && std::is_same_v<Sum, float>;
  static constexpr bool kStagesScales = kStagesVectors && Math::Epilogue::kHasScales;

  /// Two warpgroups that promote use the tensor cores in turn, step by step. Left alone they
  /// can fall into step and add at the same time, which costs up to 9%.
  static constexpr bool kAlternatesSteps = kPromotes && kConsumers == 2;

  /// Chunks of the dtype's own output that can wait in registers. 48 of those are for addresses and
  /// loop counts, and promoting leaves none. A warpgroup that has a tile to itself doesn't gain.
  static constexpr int kHeldChunks =
      kPromotes || kTurns || kStageReaders == 1
          ? 0
          : std::min<int>((Block::kConsumerRegisters - 48 - kMostColumns / 2) / Block::kChunkWords,
                          kMostColumns * sizeof(typename Math::Output) / Block::kChunkBytes - 2);
};

}  // namespace gemmflops::gpu
