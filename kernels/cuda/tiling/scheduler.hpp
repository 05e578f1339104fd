// How a product is cut into pieces of work, and the tile scheduler that says which piece is which.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/problem.hpp"
#include "kernels/cuda/tiling/divisor.hpp"

namespace gemmflops::gpu {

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
  /// The tensor core starts from zero in each stage, and its result is added in fp32 registers.
  kPromoted,
  /// Promoted, with three fp16 products for each fp32 one: see split/split.cpp.
  kFp16x3,
};

/// What a kernel's rule chooses for a problem.
struct Tiling {
  int rows = 0;
  int columns = 0;
  /// The k of one step of the main loop.
  int depth = 0;
  /// Split-K: the blocks that share each tile's k.
  int splits = 1;
  /// Blocks of a cluster take neighbouring tiles, and multicast what they share.
  int cluster_down = 1;
  int cluster_across = 1;
  /// The height of the bands in which tiles are numbered: see TileScheduler.
  int band_rows = 2048;
  /// Only without splits.
  StreamK stream_k{};
  Arithmetic arithmetic = Arithmetic::kNative;

  bool operator==(const Tiling&) const = default;

  [[nodiscard]] int cluster_blocks() const { return cluster_down * cluster_across; }

  /// Pieces of work, counting the spare one of a cluster that hangs over the edge.
  [[nodiscard]] Index blocks(const Problem& problem) const {
    return round_up<Index>(ceil_div<Index>(problem.m, rows), cluster_down) *
           round_up<Index>(ceil_div<Index>(problem.n, columns), cluster_across) * problem.batch *
           splits;
  }

  /// Of the longest piece.
  [[nodiscard]] Index steps(const Problem& problem) const {
    return ceil_div<Index>(ceil_div<Index>(problem.k, depth), splits);
  }

  /// How many pieces the busiest SM works through.
  [[nodiscard]] double waves(const Problem& problem, int sms) const {
    return static_cast<double>(ceil_div<Index>(blocks(problem), sms - sms % cluster_blocks())) -
           stream_k.shares * stream_k.steps_per_share / static_cast<double>(steps(problem));
  }

  [[nodiscard]] std::string name() const {
    std::string text =
        std::to_string(rows) + "x" + std::to_string(columns) + "x" + std::to_string(depth);
    if (cluster_blocks() > 1) {
      text += " cluster " + std::to_string(cluster_down) + "x" + std::to_string(cluster_across);
    }
    if (stream_k.tiles > 0) text += " tail-split " + std::to_string(1 + stream_k.shares);
    return splits > 1 ? text + " split-k " + std::to_string(splits) : text;
  }
};

/// The row of a kernel's table that has the tiling's tile.
template <class Tiles>
std::size_t index_of_tile(const Tiles& tiles, Dtype dtype, const Tiling& tiling) {
  const auto* found = std::ranges::find_if(tiles, [&](const auto& tile) {
    return tile.dtype == dtype && tile.rows == tiling.rows && tile.columns == tiling.columns;
  });
  if (found == tiles.end()) throw std::logic_error("the kernel has no tile " + tiling.name());
  return static_cast<std::size_t>(found - tiles.begin());
}

/// One block's work, or one cluster's: a tile of C, over some of the steps along k.
struct Piece {
  unsigned matrix;
  unsigned down;
  unsigned across;
  /// Which of the tile's pieces it is, along k.
  unsigned split;
  int first_step;
  int steps;
  /// Among stream-K's tiles, and -1 for a tile before them.
  int stream_k_tile;
};

/// Rasterises the tiles in bands, column by column within a band. The blocks that run together then
/// cover a patch of C as high as a band, and share their inputs through L2. Stream-K's shares come
/// last.
class TileScheduler {
 public:
  TileScheduler(const Problem& problem, const Tiling& tiling)
      : down_(count(problem.m, tiling.rows * tiling.cluster_down)),
        across_(count(problem.n, tiling.columns * tiling.cluster_across)),
        batch_(problem.batch),
        band_(std::min(down_, count(tiling.band_rows, tiling.rows * tiling.cluster_down))),
        last_band_(1 + (down_ - 1) % band_),
        tiles_in_band_(Index{across_} * band_.value()),
        tiles_in_matrix_(Index{across_} * down_),
        short_split_(count(problem.k, tiling.depth) / static_cast<unsigned>(tiling.splits)),
        long_splits_(count(problem.k, tiling.depth) % static_cast<unsigned>(tiling.splits)),
        first_share_(Index{down_} * across_ * problem.batch * tiling.splits),
        stream_k_(tiling.stream_k) {}

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index pieces() const {
    return first_share_ + Index{stream_k_.tiles} * stream_k_.shares;
  }

  /// `pieces()` must fit 31 bits.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece at(unsigned number) const {
    const int past_tiles = static_cast<int>(number) - static_cast<int>(first_share_);
    int share = 0;
    while (share < stream_k_.shares && past_tiles >= share * stream_k_.tiles) ++share;
    Piece piece = whole_at(number - static_cast<unsigned>(share * stream_k_.tiles));
    if (past_tiles < -stream_k_.tiles) return piece;
    piece.stream_k_tile = past_tiles + (1 - share) * stream_k_.tiles;
    piece.steps -= stream_k_.shares * stream_k_.steps_per_share;
    if (share > 0) {
      piece.split = static_cast<unsigned>(share);
      piece.first_step = piece.steps + (share - 1) * stream_k_.steps_per_share;
      piece.steps = stream_k_.steps_per_share;
    }
    return piece;
  }

  /// For the `workers` of a persistent kernel, which start at the pieces 0, 1, and so on: the piece
  /// that follows `number`. Those that have none of stream-K's tiles take its shares in turn.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned after(unsigned number, unsigned workers) const {
    const auto tiles = static_cast<unsigned>(stream_k_.tiles);
    const auto first_share = static_cast<unsigned>(first_share_);
    if (number + tiles < first_share) return number + workers;
    return number < first_share ? static_cast<unsigned>(pieces()) : number + workers - tiles;
  }

 private:
  static unsigned count(Index extent, int size) {
    return static_cast<unsigned>(ceil_div<Index>(extent, size));
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece whole_at(unsigned number) const {
    const unsigned within = number % tiles_in_matrix_;
    const unsigned copy = number / tiles_in_matrix_;
    const unsigned band = within / tiles_in_band_;
    const unsigned top = band * band_.value();
    const Divisor height = top + band_.value() < down_ ? band_ : last_band_;
    const unsigned in_band = within - top * across_;
    // Every other band runs backwards, and so starts on the part of B that is still in L2.
    const unsigned across = band % 2 == 0 ? in_band / height : across_ - 1 - in_band / height;
    const unsigned split = copy / batch_;
    return {copy % batch_,
            top + in_band % height,
            across,
            split,
            static_cast<int>(split * short_split_ + (split < long_splits_ ? split : long_splits_)),
            static_cast<int>(short_split_ + (split < long_splits_ ? 1 : 0)),
            -1};
  }

  unsigned down_;
  unsigned across_;
  Divisor batch_;
  Divisor band_;
  Divisor last_band_;
  Divisor tiles_in_band_;
  Divisor tiles_in_matrix_;
  /// The steps of a split, and how many splits have one more.
  unsigned short_split_;
  unsigned long_splits_;
  Index first_share_;
  StreamK stream_k_;
};

/// What a tile costs, in SM cycles, in a kernel that is bound by its arithmetic and has a block for
/// each piece. The figures were fitted to random shapes on an H100.
struct BlockCost {
  double step_cycles = 0;
  /// Prologue and epilogue.
  double fixed_cycles = 0;
  /// The blocks that an SM holds at once.
  int per_sm = 1;
  /// An SM with fewer blocks than it can hold has too few warps to hide their waits. For each that
  /// its last round lacks, it loses this share of a block's time.
  double lost_per_vacancy = 0;
};

}  // namespace gemmflops::gpu
