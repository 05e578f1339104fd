// All that `tuned` needs of one instruction, as plain functions, so that its loops are compiled
// once. A step is as much of k as one lane holds: 1 to 4 elements.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cpu/tuned/prefetcher.hpp"

namespace gemmflops::cpu {

/// On vectors, the sums take three quarters of the registers; the rest hold a step of B and a lane
/// of A. On tiles they take half.
template <class I>
inline constexpr int kTileRows = I::kOnTiles ? 2 * I::kLanes : 6;
template <class I>
inline constexpr int kTileVectors = I::kOnTiles ? 2 : I::Set::kRegisters / 8;
inline constexpr int kMostTileRows = 32;
inline constexpr int kMostTileVectors = 4;

/// One instruction takes this many rows and steps, or none.
template <class I>
inline constexpr int kGrain = I::kOnTiles ? I::kLanes : 1;

template <int kCount>
void for_each_below(const auto& visit) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    (visit(std::integral_constant<int, kIndex>{}), ...);
  }(std::make_integer_sequence<int, kCount>{});
}

/// A microkernel gives its prefetchers a turn after this many steps.
inline constexpr Index kStepsPerTurn = 16;

/// The most elements that are converted or finished at once. A multiple of every tile's sides.
inline constexpr Index kLongestRun = 384;

/// Where a microkernel finds a strip of A or of B. B's lanes lie side by side.
struct Strip {
  const std::byte* first;
  Index side_pitch;
  Index step_pitch;
};

struct TileWork {
  Strip a;
  Strip b;
  Index steps;
  /// The sums of the earlier blocks of k, with rows as wide as a full tile; or null.
  const std::byte* earlier;
  std::byte* sums;
  Index sums_pitch;
  Prefetcher next_a;
  Prefetcher next_b;
};

using Microkernel = void (*)(TileWork&);

/// Writes a panel as strips that are `strip_pitch` bytes apart, with zeros to fill a last step.
using Pack = void (*)(const Panel&, std::byte* strips, Index strip_pitch);

/// Part of a row of C, and its sums, which are `stride` sums apart.
struct Run {
  Index row;
  Index column;
  Index count;
  const std::byte* sums;
  Index stride;
};

struct Unit {
  /// "AVX-512 VNNI"
  std::string name;
  /// Whether the microkernels read the dtype's elements as they are stored.
  bool reads_in_place;
  /// Whether B must be packed all the same, to make its bytes unsigned.
  bool offsets_b;
  Index group;
  Index lane_bytes;
  Index lanes;
  Index grain;
  Index tile_rows;
  Index tile_vectors;

  /// By rows and vectors, each less one.
  std::array<std::array<Microkernel, kMostTileVectors>, kMostTileRows> tiles;
  /// By rows less one, for a B of one column: both are K-major, and the lanes run along k. Null on
  /// tiles.
  std::array<Microkernel, kMostTileRows> dots;

  /// K-major to K-major: each line is a strip.
  Pack pack_a_lines;
  Pack pack_b_lines;
  /// MN-major to strips of tile_rows.
  Pack pack_a_strips;
  /// Either way to strips of tile_columns().
  Pack pack_b_strips;

  /// Calls `work` on a thread that is ready for the microkernels.
  void (*when_ready)(const std::function<void()>& work);

  /// Applies alpha, beta and the epilogue, and writes C.
  void (*finish)(const Problem&, const Operands&, const Group&, const Run&);

  [[nodiscard]] int vector_bits() const { return static_cast<int>(8 * lanes * lane_bytes); }
  [[nodiscard]] Index tile_columns() const { return tile_vectors * lanes; }
};

/// Of the best instruction that this CPU has for the problem.
Unit unit_for(const Problem& problem);

}  // namespace gemmflops::cpu
