// What varies between the forms of the wgmma kernel. In bytes they are alike: a stage holds 128
// bytes of k, and an instruction takes 32.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/tiling/scheduler.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

/// A dtype as the tensor cores multiply it.
template <Dtype kType>
struct Math : Types<kType> {
  static constexpr Dtype kDtype = kType;
  static constexpr Arithmetic kArithmetic = wgmma_arithmetic(kType);
  static constexpr int kProducts = 4;
  /// The quarters of a stage's lines that a promoted stage multiplies, in order.
  __device__ static constexpr int2 quarters(int product) { return {product, product}; }
  /// The last step before the epilogue.
  template <class Sums>
  __device__ static void finish(Sums& /*sums*/, const Place& /*place*/,
                                const WgmmaScales& /*scales*/, const MatrixDesc& /*c*/) {}
};

inline constexpr int kLineBytes = 128;
inline constexpr int kWarpgroupRows = 64;
inline constexpr int kWarpRows = 16;

/// An MN-major tile comes in blocks of this many rows.
__host__ __device__ constexpr int mn_block(int side) { return side % 64 == 0 ? 64 : 32; }

template <class MathType, int kTileRows, int kTileColumns>
struct WgmmaConfig : MathType {
  using typename MathType::Output;
  using typename MathType::Sum;

  static constexpr int kRows = kTileRows;
  static constexpr int kColumns = kTileColumns;
  static constexpr int kDepth = kLineBytes / size_of(MathType::kInput);
  static constexpr int kConsumers = kRows / kWarpgroupRows;
  static constexpr int kThreads = 128 * (1 + kConsumers);
  /// setmaxnreg shares out what the block starts with: 65536 registers, rounded down to 8 a thread.
  static constexpr int kProducerRegisters = kConsumers == 3 ? 32 : 24;
  static constexpr int kConsumerRegisters = kConsumers == 3 ? 160 : 240;
  static constexpr int kSums = kColumns / 2;
  using Sums = Accumulators<Sum, Spacing<2, 1, 8>, Spacing<kSums / 2, 2, 8>>;
  static constexpr bool kHasStreamK = WgmmaTile{kRows, kColumns}.has_stream_k();

  /// A wide promoted tile has registers for only half a second set of sums.
  static constexpr bool kPromotes = MathType::kArithmetic != Arithmetic::kNative;
  static constexpr bool kTakesMnMajor = size_of(MathType::kInput) == 2 && !kPromotes;
  static constexpr int kParts = kPromotes && kColumns > 160 ? 2 : 1;
  static constexpr int kSumRegisters = kSums + (kPromotes ? kSums / kParts : 0);

  /// Two warpgroups that promote play ping-pong: they use the tensor cores in turn. Left alone they
  /// can fall into step and add at the same time, which costs up to 9%.
  static constexpr bool kPingPong = kPromotes && kConsumers == 2;

  /// A warp sends its 16 rows of C in chunks, through two buffers.
  static constexpr int kChunkBytes = WgmmaTile{kRows, kColumns}.chunk_bytes(sizeof(Output));
  static constexpr int kChunks = kColumns * sizeof(Output) / kChunkBytes;
  static constexpr int kChunkWords = kWarpRows * kChunkBytes / 4 / 32;
  /// 48 registers are for addresses and loop counts.
  static constexpr int kHeldChunks = std::clamp(
      (kConsumerRegisters - 48 - kSumRegisters) / kChunkWords, 0, std::max(kChunks - 2, 0));

  static constexpr int kBytesA = kRows * kLineBytes;
  static constexpr int kBytesB = kColumns * kLineBytes;
  static constexpr int kStageBytes = kBytesA + kBytesB;
  static constexpr int kStagingBytes = 4 * kConsumers * 2 * kWarpRows * kChunkBytes;
  static constexpr int kStages = (226 * 1024 - kStagingBytes) / kStageBytes;

  /// The steps by which a warpgroup ends a tile before the next one: about as long as writing its
  /// rows takes. The one that waits holds these stages, so the pipeline must have more.
  static constexpr int kStaggerSteps = kConsumers > 1
                                           ? std::clamp(kColumns / 32 - kConsumers + 1, 0, 3)
                                           : 0;
  static_assert(kStaggerSteps < kStages);

  /// The swizzle follows address bits, so tiles and buffers start on its period.
  struct alignas(1024) Shared {
    unsigned char stages[kStages][kStageBytes];
    unsigned char staging[4 * kConsumers][2][kWarpRows * kChunkBytes];
    std::uint64_t full[kStages];
    std::uint64_t empty[kStages];
  };
  static_assert(kStageBytes % 1024 == 0 && sizeof(Shared) <= 227 * 1024 && kStages >= 4);
};

/// The blocks of one launch. A cluster lies within one group of SMs, so those of four strand some.
/// A second launch puts pairs on these, and two of its pairs do the work of one cluster.
struct WgmmaGrid {
  /// Its place among the blocks of both launches.
  unsigned first_block;
  /// The clusters of the tiling, in both launches.
  unsigned workers;
  /// The blocks that load a tile of A together.
  unsigned sharers_of_a;
  /// False where the next kernel must not start before this one ends: see reduces_late.
  bool lets_next_start;

  [[nodiscard]] __device__ bool is_second() const { return first_block > 0; }
};

template <class Config>
struct WgmmaParameters {
  CUtensorMap a;
  CUtensorMap b;
  /// Of C, or of the partial sums. Unset unless `stores_by_tma`.
  CUtensorMap c;
  Problem problem;
  EpilogueOf<Config> epilogue;
  TileScheduler scheduler;
  WgmmaGrid grid;
  unsigned stage_bytes;
  unsigned cluster_down;
  unsigned cluster_across;
  bool a_is_k_major;
  bool b_is_k_major;
  bool stores_by_tma;
  Fixup fixup;
  ptx::Eviction a_eviction;
  ptx::Eviction b_eviction;
  ptx::Eviction c_eviction;
  WgmmaScales scales;
  Condition condition;

  /// As launched.
  [[nodiscard]] __device__ unsigned cluster_blocks() const {
    return cluster_down * grid.sharers_of_a;
  }
};

}  // namespace gemmflops::gpu
