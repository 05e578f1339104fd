// What varies between the forms of the wgmma kernel. In bytes they are alike: a stage holds 128
// bytes of k, and an instruction takes 32.
#pragma once

#include <cuda.h>

#include <algorithm>

#include "kernels/cuda/common/matrices.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/tiling/schedule.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

enum class Summing : std::uint8_t {
  kInTensorCore,
  /// The tensor core starts from zero in each stage, and its result is added in fp32 registers.
  kPromoted,
  /// Promoted, with 64 bytes of high parts and 64 of low parts in each line: see split.cpp.
  kThreeProducts,
};

template <class MatricesType, Scalar kInputType, Summing kHow = Summing::kInTensorCore>
struct Math {
  using Matrices = MatricesType;
  static constexpr Scalar kInput = kInputType;
  static constexpr Summing kSumming = kHow;
  static constexpr int kInputBytes = size_of(kInputType);
  static constexpr bool kTakesMnMajor = kInputBytes == 2 && kHow == Summing::kInTensorCore;
};

inline constexpr int kLineBytes = 128;
inline constexpr int kWarpgroupRows = 64;
inline constexpr int kWarpRows = 16;

/// An MN-major tile comes in blocks of this many rows.
__host__ __device__ constexpr int mn_block(int side) { return side % 64 == 0 ? 64 : 32; }

template <class MathType, int kTileRows, int kTileColumns>
struct WgmmaConfig : MathType {
  using Sum = typename MathType::Matrices::Sum;
  using Output = typename MathType::Matrices::Output;

  static constexpr int kRows = kTileRows;
  static constexpr int kColumns = kTileColumns;
  static constexpr int kDepth = kLineBytes / MathType::kInputBytes;
  static constexpr int kConsumers = kRows / kWarpgroupRows;
  static constexpr int kThreads = 128 * (1 + kConsumers);
  static constexpr int kProducerRegisters = kConsumers == 3 ? 32 : 24;
  static constexpr int kConsumerRegisters = kConsumers == 3 ? 160 : 240;
  static constexpr int kSums = kColumns / 2;
  static constexpr bool kSplitsTail = WgmmaTile{kRows, kColumns}.splits_tail();

  /// A wide promoted tile has registers for only half a second set of sums.
  static constexpr bool kPromotes = MathType::kSumming != Summing::kInTensorCore;
  static constexpr int kParts = kPromotes && kColumns > 160 ? 2 : 1;
  static constexpr int kSumRegisters = kSums + (kPromotes ? kSums / kParts : 0);

  /// Two warpgroups that promote are made to use the tensor cores in turn. Left alone they can fall
  /// into step and add at the same time, which costs up to 9%.
  static constexpr bool kAlternates = kPromotes && kConsumers == 2;

  /// A warp sends its 16 rows of C in chunks, through two buffers.
  static constexpr int kChunkBytes = WgmmaTile{kRows, kColumns}.chunk_bytes(sizeof(Output));
  static constexpr int kChunks = kColumns * sizeof(Output) / kChunkBytes;
  static constexpr int kChunkWords = kWarpRows * kChunkBytes / 4 / 32;
  static constexpr int kHeldChunks = std::clamp(
      (kConsumerRegisters - 48 - kSumRegisters) / kChunkWords, 0, std::max(kChunks - 2, 0));

  static constexpr int kBytesA = kRows * kLineBytes;
  static constexpr int kBytesB = kColumns * kLineBytes;
  static constexpr int kStageBytes = kBytesA + kBytesB;
  static constexpr int kStagingBytes = 4 * kConsumers * 2 * kWarpRows * kChunkBytes;
  static constexpr int kStages = (226 * 1024 - kStagingBytes) / kStageBytes;

  /// The steps by which a warpgroup ends a tile before the next one: about as long as writing its
  /// rows takes. The one that waits holds these stages, so the ring must have more.
  static constexpr int kLead = kConsumers > 1 ? std::clamp(kColumns / 32 - kConsumers + 1, 0, 3)
                                              : 0;
  static_assert(kLead < kStages);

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

template <class Matrices>
struct WgmmaParameters {
  CUtensorMap a;
  CUtensorMap b;
  /// Of C, or of the partial sums. Unset unless `stores_by_tma`.
  CUtensorMap c;
  Problem problem;
  Matrices matrices;
  Schedule schedule;
  WgmmaGrid grid;
  unsigned stage_bytes;
  unsigned cluster_down;
  unsigned cluster_across;
  bool a_is_k_major;
  bool b_is_k_major;
  bool stores_by_tma;
  typename Matrices::Sum* partial_sums;
  TailMeeting meeting;
  ptx::Eviction a_eviction;
  ptx::Eviction b_eviction;
  ptx::Eviction c_eviction;
  SplitScales scales;

  /// As launched.
  [[nodiscard]] __device__ unsigned cluster_blocks() const {
    return cluster_down * grid.sharers_of_a;
  }
};

}  // namespace gemmflops::gpu
