// How a product is cut into pieces of work, and which piece is which.
#pragma once

#include <algorithm>
#include <string>

#include "core/problem.hpp"
#include "kernels/cuda/tiling/divisor.hpp"

namespace gemmflops::gpu {

/// The tiles of a last wave that doesn't fill the card. Each hands the end of its k to the SMs that
/// would idle, in one or more shares.
struct Tail {
  /// Counted in clusters' tiles, where there are clusters.
  int tiles = 0;
  int shares = 0;
  int steps_per_share = 0;

  bool operator==(const Tail&) const = default;
};

/// What a kernel's rule chooses for a problem.
struct Tiling {
  int rows = 0;
  int columns = 0;
  /// The k of one step of the main loop.
  int depth = 0;
  int splits = 1;
  /// Blocks of a cluster take neighbouring tiles, and load what they share only once.
  int cluster_down = 1;
  int cluster_across = 1;
  /// The height of the bands in which tiles are numbered: see Schedule.
  int band_rows = 2048;
  /// Only without splits.
  Tail tail{};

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
           tail.shares * tail.steps_per_share / static_cast<double>(steps(problem));
  }

  [[nodiscard]] std::string name() const {
    std::string text =
        std::to_string(rows) + "x" + std::to_string(columns) + "x" + std::to_string(depth);
    if (cluster_blocks() > 1) {
      text += " cluster " + std::to_string(cluster_down) + "x" + std::to_string(cluster_across);
    }
    if (tail.tiles > 0) text += " tail-split " + std::to_string(1 + tail.shares);
    return splits > 1 ? text + " split-k " + std::to_string(splits) : text;
  }
};

/// One block's work, or one cluster's: a tile of C, over some of the steps along k.
struct Piece {
  unsigned matrix;
  unsigned down;
  unsigned across;
  /// Which of the tile's pieces it is, along k.
  unsigned split;
  int first_step;
  int steps;
  /// The tile's place in the tail, and -1 for a tile before it.
  int tail_tile;
};

/// Numbers the tiles in bands, column by column within a band. The blocks that run together then
/// cover a patch of C as high as a band, and share their inputs through L2. The tail's shares come
/// last.
class Schedule {
 public:
  Schedule(const Problem& problem, const Tiling& tiling)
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
        tail_(tiling.tail) {}

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index pieces() const {
    return first_share_ + Index{tail_.tiles} * tail_.shares;
  }

  /// `pieces()` must fit 31 bits.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece at(unsigned number) const {
    const int past_tiles = static_cast<int>(number) - static_cast<int>(first_share_);
    int share = 0;
    while (share < tail_.shares && past_tiles >= share * tail_.tiles) ++share;
    Piece piece = whole_at(number - static_cast<unsigned>(share * tail_.tiles));
    if (past_tiles < -tail_.tiles) return piece;
    piece.tail_tile = past_tiles + (1 - share) * tail_.tiles;
    piece.steps -= tail_.shares * tail_.steps_per_share;
    if (share > 0) {
      piece.split = static_cast<unsigned>(share);
      piece.first_step = piece.steps + (share - 1) * tail_.steps_per_share;
      piece.steps = tail_.steps_per_share;
    }
    return piece;
  }

  /// For `workers` that stay on their SMs, and start at the pieces 0, 1, and so on: the piece that
  /// follows `number`. Those that have no tile in the tail take its shares in turn.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned after(unsigned number, unsigned workers) const {
    const auto tiles = static_cast<unsigned>(tail_.tiles);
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
  Tail tail_;
};

}  // namespace gemmflops::gpu
