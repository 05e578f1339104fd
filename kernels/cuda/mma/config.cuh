// A row of tiles.hpp as constants that device code can use.
#pragma once

#include "kernels/cuda/common/block_kernel.cuh"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/ptx/since.cuh"

namespace gemmflops::gpu {

template <bool kIsTuring, std::size_t kIndex>
constexpr MmaTile tile_at() {
  return kIsTuring ? kTuringTiles.at(kIndex) : kMmaTiles.at(kIndex);
}

template <bool kIsTuring, std::size_t kIndex>
struct MmaConfig : Types<tile_at<kIsTuring, kIndex>().dtype> {
  static constexpr MmaTile kTile = tile_at<kIsTuring, kIndex>();
  static constexpr bool kTuring = kIsTuring;
  /// For the architecture at hand. The rule offers no other tile.
  static constexpr bool kIsCompiled =
      kTile.is_compiled_for(GEMMFLOPS_ARCH) &&
      (kTuring ? GEMMFLOPS_ARCH <= kLastTuringCapability
               : GEMMFLOPS_ARCH >= first_mma_capability(MmaConfig::kInput));
  static constexpr bool kPromotes = kTile.promotes();
  using Parameters = BlockParameters<EpilogueOf<kTile.dtype>>;
  static constexpr int kInputBytes = size_of(MmaConfig::kInput);
  static constexpr int kRows = kTile.rows;
  static constexpr int kColumns = kTile.columns;
  static constexpr int kWarpRows = kTile.warp_rows;
  static constexpr int kWarpColumns = kTile.warp_columns;
  static constexpr int kStages = kTile.stages;
  static constexpr int kBlocksPerSm = kTile.blocks_per_sm;
  static constexpr int kWarpsAcross = kColumns / kWarpColumns;
  static constexpr int kThreads = kTile.threads();
  static constexpr int kStageBytes = (kRows + kColumns) * 128;
  static constexpr bool kHasStreamK = kTile.has_stream_k();
  static constexpr bool kSumsInCluster = kTile.sums_in_cluster();
  static_assert(!kTuring || (kStages == 2 && kTile.shared_bytes() <= 64 * 1024));
  static_assert(!kPromotes || kTile.depth() == kScaleBlock);

  /// What a lane holds of 16 rows over 32 bytes of k.
  using Word = std::conditional_t<kInputBytes == 8, double, std::uint32_t>;
  static constexpr int kWords = 16 / sizeof(Word);
};

}  // namespace gemmflops::gpu
