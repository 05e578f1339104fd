// The tile scheduler: which piece of work is which.
#pragma once

#include <algorithm>

#include "kernels/cuda/tiling/divisor.hpp"
#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

/// A part of C, by its corner and its size. The size is zero or less where none of it exists.
struct Place {
  /// Of A and C.
  unsigned matrix;
  /// The same, or the expert.
  unsigned b_matrix;
  /// Which of the tile's pieces computes it, along k.
  unsigned split;
  unsigned row;
  unsigned column;
  int rows;
  int columns;

  /// What is left of it from further down and across.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Place from(int down, int across) const {
    return {matrix,
            b_matrix,
            split,
            row + static_cast<unsigned>(down),
            column + static_cast<unsigned>(across),
            rows - down,
            columns - across};
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Place transposed() const {
    return {matrix, b_matrix, split, column, row, columns, rows};
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Place at_most(int height, int width) const {
    return {matrix,
            b_matrix,
            split,
            row,
            column,
            rows < height ? rows : height,
            columns < width ? columns : width};
  }
};

/// One block's work, or one cluster's: a tile of C, over some of the steps along k.
struct Piece {
  Place tile;
  int first_step;
  int steps;
  /// Among stream-K's tiles, and -1 for a tile before them.
  int stream_k_tile;
};

/// How far a persistent worker has come through the experts.
struct ExpertCursor {
  unsigned expert = 0;
  /// The number of that expert's first piece.
  unsigned first = 0;
};

/// Rasterises the tiles in bands, column by column within a band. The blocks that run together then
/// cover a patch of C as high as a band, and share their inputs through L2. Stream-K's shares come
/// last.
///
/// Only the device knows the experts' rows, so each expert gets one row of tiles more than its
/// share of m would fill. That is always enough, and what is not needed is empty.
class TileScheduler {
 public:
  TileScheduler(const Problem& problem, const Tiling& tiling)
      : m_(static_cast<unsigned>(problem.m)),
        n_(static_cast<unsigned>(problem.n)),
        experts_(static_cast<unsigned>(problem.experts)),
        rows_(Index{tiling.rows} * tiling.cluster_down),
        columns_(static_cast<unsigned>(tiling.columns * tiling.cluster_across)),
        down_(experts_ > 1 ? m_ / rows_ + experts_ : ceil_div(m_, rows_.value())),
        across_(ceil_div(n_, columns_)),
        batch_(problem.batch),
        cluster_splits_(tiling.cluster_splits()),
        band_(std::min(down_, ceil_div(static_cast<unsigned>(tiling.band_rows), rows_.value()))),
        last_band_(1 + (down_ - 1) % band_),
        tiles_in_band_(Index{across_} * band_.value()),
        tiles_in_matrix_(Index{across_} * down_),
        short_split_(
            static_cast<unsigned>(ceil_div<Index>(problem.k, tiling.depth) / tiling.splits)),
        long_splits_(
            static_cast<unsigned>(ceil_div<Index>(problem.k, tiling.depth) % tiling.splits)),
        first_share_(Index{down_} * across_ * problem.batch * tiling.splits),
        stream_k_(tiling.stream_k) {}

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index pieces() const {
    return first_share_ + Index{stream_k_.tiles} * stream_k_.shares;
  }

  /// `pieces()` must fit 31 bits. The splits of a cluster have neighbouring numbers.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece at(unsigned number) const {
    if (stream_k_.tiles == 0) [[likely]]
      return whole_at(number);
    const int past_tiles = static_cast<int>(number) - static_cast<int>(first_share_);
    int share = 0;
    while (share < stream_k_.shares && past_tiles >= share * stream_k_.tiles) ++share;
    Piece piece = whole_at(number - static_cast<unsigned>(share * stream_k_.tiles));
    if (past_tiles < -stream_k_.tiles) return piece;
    piece.stream_k_tile = past_tiles + (1 - share) * stream_k_.tiles;
    piece.steps -= stream_k_.shares * stream_k_.steps_per_share;
    if (share > 0) {
      piece.tile.split = static_cast<unsigned>(share);
      piece.first_step = piece.steps + (share - 1) * stream_k_.steps_per_share;
      piece.steps = stream_k_.steps_per_share;
    }
    return piece;
  }

  /// The same for a kernel with a block for each piece, where there may be experts.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece at(unsigned number, const std::int32_t* offsets) const {
    Piece piece = at(number);
    if (offsets == nullptr) return piece;
    const auto start_of = [&](unsigned expert) {
      return static_cast<unsigned>(offsets[expert]) / rows_ + expert;
    };
    const unsigned down = piece.tile.row / rows_;
    unsigned expert = 0;
    for (unsigned count = experts_; count > 1; count -= count / 2) {
      if (start_of(expert + count / 2) <= down) expert += count / 2;
    }
    move_to_expert(piece.tile, offsets, expert, down - start_of(expert));
    return piece;
  }

  /// For the `workers` of a persistent kernel, which start at the pieces 0, 1, and so on: the piece
  /// that follows `number`. From wave to wave, each moves on by `rotation` places: see
  /// rotation.hpp. Those that have none of stream-K's tiles take its shares in turn.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned after(unsigned number, unsigned workers,
                                                     unsigned rotation) const {
    const auto tiles = static_cast<unsigned>(stream_k_.tiles);
    const auto first_share = static_cast<unsigned>(first_share_);
    if (number + tiles < first_share) {
      const bool wraps = rotation > 0 && number % workers + rotation >= workers;
      return number + rotation + (wraps ? 0 : workers);
    }
    return number < first_share ? static_cast<unsigned>(pieces()) : number + workers - tiles;
  }

  /// A persistent kernel numbers only the experts' tiles that exist, so that its workers get equal
  /// shares. `number` must not fall from call to call. The piece after the last has no steps.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece among_experts(unsigned number,
                                                          const std::int32_t* offsets,
                                                          ExpertCursor& cursor) const {
    unsigned down = 0;
    for (std::int32_t begin = offsets[cursor.expert];; cursor.first += down * across_) {
      if (cursor.expert == experts_) return {};
      const std::int32_t end = offsets[cursor.expert + 1];
      down = end == begin ? 0 : static_cast<unsigned>(end - begin - 1) / rows_ + 1;
      if (number < cursor.first + down * across_) break;
      begin = end;
      ++cursor.expert;
    }
    // Bands of like height: a thin last one would read all of B for a few rows.
    const unsigned bands = (down + band_.value() / 2) / band_;
    const unsigned band = bands > 1 ? ceil_div(down, bands) : down;
    const unsigned within = number - cursor.first;
    const unsigned top = within / (band * across_) * band;
    const unsigned height = down - top < band ? down - top : band;
    const unsigned in_band = within - top * across_;
    Piece piece = piece_of(0, 0, 0, in_band / height);
    move_to_expert(piece.tile, offsets, cursor.expert, top + in_band % height);
    return piece;
  }

 private:
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece whole_at(unsigned number) const {
    const unsigned tile = number / cluster_splits_;
    const unsigned within = tile % tiles_in_matrix_;
    const unsigned copy = tile / tiles_in_matrix_;
    const unsigned band = within / tiles_in_band_;
    const unsigned top = band * band_.value();
    const Divisor height = top + band_.value() < down_ ? band_ : last_band_;
    const unsigned in_band = within - top * across_;
    // Every other band runs backwards, and so starts on the part of B that is still in L2.
    const unsigned across = band % 2 == 0 ? in_band / height : across_ - 1 - in_band / height;
    return piece_of(copy % batch_, copy / batch_ + number % cluster_splits_, top + in_band % height,
                    across);
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Piece piece_of(unsigned matrix, unsigned split, unsigned down,
                                                     unsigned across) const {
    const unsigned row = down * rows_.value();
    const unsigned column = across * columns_;
    const Place rest{matrix,
                     matrix,
                     split,
                     row,
                     column,
                     static_cast<int>(m_ - row),
                     static_cast<int>(n_ - column)};
    return {rest.at_most(static_cast<int>(rows_.value()), static_cast<int>(columns_)),
            static_cast<int>(split * short_split_ + (split < long_splits_ ? split : long_splits_)),
            static_cast<int>(short_split_ + (split < long_splits_ ? 1 : 0)), -1};
  }

  GEMMFLOPS_HOST_DEVICE void move_to_expert(Place& tile, const std::int32_t* offsets,
                                            unsigned expert, unsigned down) const {
    tile.b_matrix = expert;
    tile.row = static_cast<unsigned>(offsets[expert]) + down * rows_.value();
    tile.rows = static_cast<int>(static_cast<unsigned>(offsets[expert + 1]) - tile.row);
    tile = tile.at_most(static_cast<int>(rows_.value()), tile.columns);
  }

  unsigned m_;
  unsigned n_;
  unsigned experts_;
  /// Of a cluster's tile.
  Divisor rows_;
  unsigned columns_;
  unsigned down_;
  unsigned across_;
  Divisor batch_;
  Divisor cluster_splits_;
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

}  // namespace gemmflops::gpu
