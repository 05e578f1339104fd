// The tiles in which C is compared. None has rows of two experts.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "device/reference.hpp"

namespace gemmflops {

/// `offsets` are the problem's expert_offsets.
Tile tile_around(const Element& element, std::span<const std::int32_t> offsets);

/// Visits every tile of C once: the corners first, as edge bugs show there, then the rest in an
/// order whose every beginning is spread over the whole, and that starts anywhere.
class TileWalk {
 public:
  TileWalk(const Problem& problem, std::span<const std::int32_t> offsets);

  /// All the corners and up to `most` others at first; empty at the end.
  std::vector<Tile> next(Index most);

 private:
  [[nodiscard]] Tile tile_at(Index number) const;

  std::span<const std::int32_t> offsets_;
  /// For each expert, the rows of tiles that lie above it; and then all of them.
  std::vector<Index> bands_;
  Index across_;
  Index per_matrix_;
  Index count_;
  Index stride_;
  Index position_;
  std::set<Index> corners_;
  Index steps_ = 0;
};

}  // namespace gemmflops
