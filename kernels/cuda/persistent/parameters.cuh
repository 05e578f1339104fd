#pragma once

#include <cuda.h>

#include "kernels/cuda/common/condition.hpp"
#include "kernels/cuda/common/epilogue.cuh"
#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/persistent/plan.hpp"
#include "kernels/cuda/ptx/cluster.cuh"
#include "kernels/cuda/ptx/tma.cuh"

namespace gemmflops::gpu {

/// The warpgroups of a block and their registers. Each kernel's Config builds on it.
template <int kTileRows, bool kHasTransposer = false>
struct BlockShape {
  static constexpr int kRows = kTileRows;
  static constexpr int kConsumers = kRows / kWarpgroupRows;
  /// See transposer.cuh.
  static constexpr bool kTransposes = kHasTransposer;
  static constexpr int kWarpgroups = 1 + kConsumers + (kTransposes ? 1 : 0);
  static constexpr int kThreads = 128 * kWarpgroups;
  /// One consumer leaves half of the SM's 65536 registers to a second block.
  static constexpr int kBlocksPerSm = kConsumers == 1 ? 2 : 1;
  /// setmaxnreg shares out what the block starts with, which is a multiple of 8 a thread.
  static constexpr int kRegistersAtLaunch = 65536 / kBlocksPerSm / kThreads / 8 * 8;
  static constexpr int kProducerRegisters = kConsumers == 3 ? 32 : 40;
  static constexpr int kTransposerRegisters = kTransposes ? 56 : 0;
  static constexpr int kConsumerRegisters =
      (kRegistersAtLaunch * kWarpgroups - kProducerRegisters - kTransposerRegisters) / kConsumers;

  static constexpr int kChunkBytes = chunk_bytes(kRows);
  static constexpr int kChunkWords = kWarpRows * kChunkBytes / 4 / 32;
};

/// The first two have one for each warpgroup.
enum NamedBarrier : std::uint8_t { kTurnBarrier = 1, kWarpgroupBarrier = 4, kConsumersBarrier = 7 };

/// The kernel's second argument: in the first, their alignment would push the plan to another line.
struct TensorMaps {
  /// Of A and of B, and then those for their edges.
  CUtensorMap inputs[4];
  /// Of C, or of the partial sums. Unset unless `c_is_aligned`.
  CUtensorMap c;
};

template <class Config>
struct PersistentParameters {
  PersistentPlan plan;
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
  int k;
  /// Unset unless `plan.has_queue()`.
  TileQueue queue;

  [[nodiscard]] __device__ bool swaps() const { return Config::kMaySwap && is_swapped; }

  /// Within their cluster, of the blocks that fill each other's stages.
  [[nodiscard]] __device__ unsigned first_rank() const {
    return ptx::cluster_rank() & ~(plan.multicast_blocks() - 1);
  }
};

}  // namespace gemmflops::gpu
