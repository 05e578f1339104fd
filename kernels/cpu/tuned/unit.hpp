// All that `tuned` needs of one instruction, as plain functions, so that its loops are compiled
// once. A step is as much of k as one lane holds: 1 to 4 elements.
#pragma once

#include <array>
#include <string>

#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cpu/tuned/panel.hpp"

namespace gemmflops::cpu {

inline constexpr int kTileRows = 6;
inline constexpr int kMostTileVectors = 4;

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
  Index tile_vectors;

  /// By rows and vectors, each less one.
  std::array<std::array<Microkernel, kMostTileVectors>, kTileRows> tiles;
  /// By rows less one, for a B of one column: both are K-major, and the lanes run along k.
  std::array<Microkernel, kTileRows> dots;

  /// K-major to K-major: each line is a strip.
  Pack pack_a_lines;
  Pack pack_b_lines;
  /// MN-major to strips of kTileRows.
  Pack pack_a_strips;
  /// Either way to strips of tile_columns().
  Pack pack_b_strips;

  /// Applies alpha, beta and the epilogue, and writes C.
  void (*finish)(const Problem&, const Operands&, const Group&, const Run&);

  [[nodiscard]] int vector_bits() const { return static_cast<int>(8 * lanes * lane_bytes); }
  [[nodiscard]] Index tile_columns() const { return tile_vectors * lanes; }
};

/// Of the best instruction that this CPU has for the dtype.
Unit unit_for(Dtype dtype);

}  // namespace gemmflops::cpu
