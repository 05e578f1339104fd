// How a product is cut into pieces of work.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "core/problem.hpp"

namespace gemmflops::gpu {

enum class NativeKernel : std::uint8_t {
  kTiled,
  kGemv,
  kRegister,
  kTuringMma,
  kMma,
  kWgmma,
  kDmma,
  kFfma
};

inline constexpr std::array kNativeKernelNames{"tiled", "gemv",  "register", "turing-mma",
                                               "mma",   "wgmma", "dmma",     "ffma"};

/// Its blocks stay on their SMs, and TMA feeds them.
constexpr bool is_persistent(NativeKernel kernel) {
  return kernel == NativeKernel::kWgmma || kernel == NativeKernel::kDmma ||
         kernel == NativeKernel::kFfma;
}

/// Stream-K, for the last wave alone. Where that wave doesn't fill the card (wave quantisation),
/// each of its tiles hands the end of its k to the SMs that would idle, in one or more shares. Rows
/// call it `tail-split`.
struct StreamK {
  /// Counted in clusters' tiles, where there are clusters.
  int tiles = 0;
  int shares = 0;
  int steps_per_share = 0;

  bool operator==(const StreamK&) const = default;
};

/// How the products are made and summed.
enum class Arithmetic : std::uint8_t {
  /// By the unit's own instruction, in its accumulators.
  kNative,
  /// The same, but A passes through registers. They turn tf32 that is MN-major, which wgmma can't.
  kTurned,
  /// The tensor core starts from zero in each stage, and its result is added in fp32 registers.
  kPromoted,
  /// Promoted, and multiplied by the stage's block scales as it is added.
  kBlockScaled,
  /// Promoted, with three fp16 products for each fp32 one: see split/split.cpp.
  kFp16x3,
};

GEMMFLOPS_HOST_DEVICE constexpr bool promotes(Arithmetic arithmetic) {
  return arithmetic != Arithmetic::kNative && arithmetic != Arithmetic::kTurned;
}

/// A compute capability that is not known gets the least of the recent ones.
constexpr int shared_bytes_per_sm(int capability) {
  if (capability < 80) return 64 * 1024;
  if (capability == 80 || capability == 87) return 164 * 1024;
  return (capability >= 90 && capability < 120 ? 228 : 100) * 1024;
}

/// The most blocks in a cluster, on every card that has clusters.
inline constexpr int kMostClusterBlocks = 8;

/// What a kernel's rule chooses for a problem.
struct Tiling {
  NativeKernel kernel = NativeKernel::kTiled;
  int rows = 0;
  int columns = 0;
  /// The k of one step of the main loop.
  int depth = 0;
  /// Split-K: the blocks that share each tile's k.
  int splits = 1;
  /// Blocks of a cluster take neighbouring tiles, and multicast what they share.
  int cluster_down = 1;
  int cluster_across = 1;
  /// A tile's splits lie in one cluster and add their sums there, with no second kernel.
  bool sums_in_cluster = false;
  /// That fit at once. A persistent block takes a whole SM, or with 2 only half.
  int blocks_per_sm = 1;
  /// The height of the bands in which tiles are numbered: see TileScheduler.
  int band_rows = 2048;
  /// Only without splits.
  StreamK stream_k{};
  Arithmetic arithmetic = Arithmetic::kNative;
  /// It computes Cᵀ = Bᵀ·Aᵀ, and all of the above is of that product: see `as_multiplied`.
  bool is_swapped = false;
  /// Each of wgmma's two warpgroups has a whole tile, and writes it while the other multiplies.
  bool is_ping_pong = false;

  bool operator==(const Tiling&) const = default;

  [[nodiscard]] int multicast_blocks() const { return cluster_down * cluster_across; }
  [[nodiscard]] int cluster_splits() const { return sums_in_cluster ? splits : 1; }
  [[nodiscard]] int cluster_blocks() const { return multicast_blocks() * cluster_splits(); }

  /// Of the longest piece.
  [[nodiscard]] Index steps(const Problem& problem) const {
    return ceil_div<Index>(ceil_div<Index>(problem.k, depth), splits);
  }

  [[nodiscard]] std::string name() const {
    std::string text =
        std::to_string(rows) + "x" + std::to_string(columns) + "x" + std::to_string(depth);
    if (arithmetic == Arithmetic::kTurned && !is_swapped) text += " A-turned";
    if (is_swapped) text += " B-first";
    if (is_persistent(kernel) && blocks_per_sm > 1) text += " half-SM";
    if (is_ping_pong) text += " ping-pong";
    if (multicast_blocks() > 1) {
      text += " cluster " + std::to_string(cluster_down) + "x" + std::to_string(cluster_across);
    }
    if (stream_k.tiles > 0) text += " tail-split " + std::to_string(1 + stream_k.shares);
    if (splits > 1) text += " split-k " + std::to_string(splits);
    return sums_in_cluster ? text + " in-cluster" : text;
  }
  [[nodiscard]] std::string kernel_name() const {
    return kNativeKernelNames.at(static_cast<std::size_t>(kernel));
  }
};

/// The product that the kernel sees. Only its inputs are described, and the size of its C.
inline Problem as_multiplied(Problem problem, const Tiling& tiling) {
  if (!tiling.is_swapped) return problem;
  std::swap(problem.m, problem.n);
  std::swap(problem.lda, problem.ldb);
  problem.layout = {!problem.layout.b_transposed, !problem.layout.a_transposed};
  problem.ldc = 0;
  return problem;
}

/// The one tiling of `tiled`.
inline constexpr Tiling kTiledTiling{.rows = 32, .columns = 32, .depth = 32, .blocks_per_sm = 4};

/// The row of a kernel's table that has the tiling's tile.
template <class Tiles>
std::size_t index_of_tile(const Tiles& tiles, Dtype dtype, const Tiling& tiling) {
  const auto* found = std::ranges::find_if(tiles, [&](const auto& tile) {
    return tile.dtype == dtype && tile.rows == tiling.rows && tile.columns == tiling.columns;
  });
  if (found == tiles.end()) throw std::logic_error("the kernel has no tile " + tiling.name());
  return static_cast<std::size_t>(found - tiles.begin());
}

}  // namespace gemmflops::gpu
