#include "measure/check/tiles.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "measure/check/chance.hpp"

namespace gemmflops {
namespace {

/// The last position whose value is not past `value`.
Index position_in(const auto& starts, Index value) {
  return std::upper_bound(starts.begin(), starts.end(), value) - starts.begin() - 1;
}

std::vector<Index> bands_of(std::span<const std::int32_t> offsets) {
  std::vector<Index> bands{0};
  for (std::size_t end = 1; end < offsets.size(); ++end)
    bands.push_back(bands.back() + ceil_div<Index>(offsets[end] - offsets[end - 1], kCheckTile));
  return bands;
}

}  // namespace

Tile tile_around(const Element& element, std::span<const std::int32_t> offsets) {
  const Index expert = position_in(offsets, element.row);
  const Index row = element.row - (element.row - offsets.begin()[expert]) % kCheckTile;
  return {{element.matrix, row, element.column - element.column % kCheckTile},
          std::min<Index>(kCheckTile, offsets.begin()[expert + 1] - row),
          element.matrix + expert};
}

TileWalk::TileWalk(const Problem& problem, std::span<const std::int32_t> offsets)
    : offsets_(offsets),
      bands_(bands_of(offsets)),
      across_(ceil_div<Index>(problem.n, kCheckTile)),
      per_matrix_(across_ * bands_.back()),
      count_(per_matrix_ * problem.batch),
      stride_(static_cast<Index>(real(count_) / std::numbers::phi)),
      position_(any_below(count_)) {
  while (std::gcd(stride_, count_) != 1) ++stride_;
  for (const Index first : {Index{0}, count_ - per_matrix_}) {
    corners_.insert(
        {first, first + across_ - 1, first + per_matrix_ - across_, first + per_matrix_ - 1});
  }
}

std::vector<Tile> TileWalk::next(Index most) {
  std::vector<Tile> tiles;
  if (steps_ == 0) {
    for (const Index corner : corners_) tiles.push_back(tile_at(corner));
  }
  for (; steps_ < count_ && std::ssize(tiles) < most + 8; ++steps_) {
    position_ = (position_ + stride_) % count_;
    if (!corners_.contains(position_)) tiles.push_back(tile_at(position_));
  }
  return tiles;
}

Tile TileWalk::tile_at(Index number) const {
  const Index band = number % per_matrix_ / across_;
  const Index expert = position_in(bands_, band);
  const Index row = offsets_.begin()[expert] + (band - bands_.begin()[expert]) * kCheckTile;
  return tile_around({number / per_matrix_, row, number % across_ * kCheckTile}, offsets_);
}

}  // namespace gemmflops
