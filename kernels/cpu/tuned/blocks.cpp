// The loops around the microkernel: over blocks of k, blocks of B's columns, strips of A's rows,
// and the tiles along a strip.
#include "kernels/cpu/tuned/blocks.hpp"

namespace gemmflops::cpu {
namespace {

class BlockLoops {
 public:
  /// With `transposed`, `a` is of the problem's B, and `b` of its A.
  BlockLoops(const Workplace& workplace, const Group& group, const Panel& a, const Panel& b,
             bool transposed)
      : place_(workplace),
        unit_(workplace.unit),
        group_(group),
        a_(a),
        b_(b),
        transposed_(transposed),
        blocking_(blocking_for(a, b, unit_, workplace.level2_bytes)) {
    const Problem& problem = place_.problem;
    sums_are_c_ = !transposed && problem.alpha == 1 && problem.beta == 0 &&
                  problem.epilogue == Fusion{} && size_of(problem.c().scalar) == unit_.lane_bytes;
  }

  void run() {
    for (Index depth = 0; depth < a_.depth; depth += blocking_.depth) {
      is_first_ = depth == 0;
      is_last_ = depth + blocking_.depth >= a_.depth;
      kept_sums_ = place_.scratch.sums;
      const Panel a = a_.depths(depth, blocking_.depth);
      work_.steps = ceil_div(a.depth, unit_.group);
      for (Index left = 0; left < b_.side; left += blocking_.columns) {
        const Index right = left + blocking_.columns;
        multiply_block(
            a, block_of_b(depth, left),
            right < b_.side ? block_of_b(depth, right) : block_of_b(depth + blocking_.depth, 0));
      }
    }
  }

 private:
  [[nodiscard]] Panel block_of_b(Index depth, Index left) const {
    return b_.depths(depth, blocking_.depth).sides(left, blocking_.columns);
  }

  /// The side pitch is that of whole tiles.
  Strip place_b(const Panel& b) {
    const Index step_bytes = unit_.tile_columns() * unit_.lane_bytes;
    // A vector that reached past a line's end could reach past B's.
    if (!blocking_.packs_b && (blocking_.by_dots || b.side % unit_.lanes == 0))
      return {b.at(0, 0), step_bytes, b.pitch};
    const Index pitch = packed_pitch(work_.steps, step_bytes);
    (blocking_.by_dots ? unit_.pack_b_lines : unit_.pack_b_strips)(b, place_.scratch.packed_b,
                                                                   pitch);
    return {place_.scratch.packed_b, pitch, step_bytes};
  }

  /// Sets the strip from `top` on, and what to fetch during its `turns`. A is packed as the first
  /// block of B meets it, and is kept only if there are more.
  void place_a(const Panel& a, Index top, bool meets_first_block, Index turns) {
    const Index below = top + unit_.tile_rows;
    // Nor may a tile reach past A's last row.
    if (!blocking_.packs_a && std::min(below, a.side) % unit_.grain == 0) {
      work_.a = {a.at(top, 0), a.side_pitch(), a.depth_pitch() * unit_.group};
      work_.next_a = a.k_major ? Prefetcher(a.sides(below, unit_.tile_rows), turns) : Prefetcher();
      return;
    }
    const Index rows_in_step = a.k_major ? 1 : unit_.tile_rows;
    const Index step_bytes = rows_in_step * unit_.lane_bytes;
    const Index pitch = packed_pitch(work_.steps, step_bytes);
    const Index strip_bytes = a.k_major ? unit_.tile_rows * pitch : pitch;
    const Index at_once = blocking_.packed_rows;
    std::byte* const strip =
        place_.scratch.packed_a +
        (blocking_.columns < b_.side ? top : top % at_once) / unit_.tile_rows * strip_bytes;
    work_.a = {strip, a.k_major ? pitch : unit_.lane_bytes, step_bytes};
    if (!meets_first_block) {
      const Index bytes = below < a.side ? strip_bytes : 0;
      work_.next_a = Prefetcher(strip + bytes, bytes, turns);
    } else if (top % at_once == 0) {
      (a.k_major ? unit_.pack_a_lines : unit_.pack_a_strips)(a.sides(top, at_once), strip, pitch);
      work_.next_a = Prefetcher(a.sides(top + at_once, at_once), turns * at_once / unit_.tile_rows);
    }
  }

  void multiply_block(const Panel& a, const Panel& b, const Panel& next_b) {
    const Strip b_strips = place_b(b);
    const Index turns =
        ceil_div(b.side, unit_.tile_columns()) * std::max<Index>(1, work_.steps / kStepsPerTurn);
    work_.next_b = Prefetcher(next_b, turns * ceil_div(a.side, unit_.tile_rows));
    for (Index top = 0; top < a.side; top += unit_.tile_rows) {
      place_a(a, top, b.first_side == b_.first_side, turns);
      multiply_strip(a.first_side + top, std::min(unit_.tile_rows, a.side - top), b, b_strips);
    }
  }

  void multiply_strip(Index row, Index rows, const Panel& b, const Strip& b_strips) {
    const Problem& problem = place_.problem;
    const Index lane_bytes = unit_.lane_bytes;
    const Index width = unit_.tile_columns();
    const auto& kernels = unit_.tiles[static_cast<std::size_t>(rows - 1)];
    Index written = 0;
    work_.b = b_strips;
    for (Index left = 0; left < b.side; left += width) {
      const Index columns = std::min(width, b.side - left);
      const Index vectors = columns == width ? unit_.tile_vectors : ceil_div(columns, unit_.lanes);
      work_.earlier = is_first_ ? nullptr : kept_sums_;
      if (!is_last_) {
        work_.sums = kept_sums_;
        work_.sums_pitch = width * lane_bytes;
      } else if (sums_are_c_ && columns == vectors * unit_.lanes && rows % unit_.grain == 0) {
        work_.sums = static_cast<std::byte*>(place_.operands.c) +
                     problem.c_index(group_.matrix, row, b.first_side + left) * lane_bytes;
        work_.sums_pitch = problem.c_stride() * lane_bytes;
        written = left + columns;
      } else {
        work_.sums = strip_sums_ + left * lane_bytes;
        work_.sums_pitch = kLongestRun * lane_bytes;
      }
      (blocking_.by_dots ? unit_.dots[static_cast<std::size_t>(rows - 1)]
                         : kernels[static_cast<std::size_t>(vectors - 1)])(work_);
      kept_sums_ += unit_.tile_rows * width * lane_bytes;
      work_.b.first += b_strips.side_pitch;
    }
    if (is_last_ && written < b.side)
      finish(row, rows, b.first_side + written, b.side - written,
             strip_sums_ + written * lane_bytes);
  }

  void finish(Index row, Index rows, Index column, Index columns, const std::byte* sums) const {
    for (Index i = 0; i < (transposed_ ? columns : rows); ++i) {
      unit_.finish(
          place_.problem, place_.operands, group_,
          transposed_
              ? Run{column + i, row, rows, sums + i * unit_.lane_bytes, kLongestRun}
              : Run{row + i, column, columns, sums + i * kLongestRun * unit_.lane_bytes, 1});
    }
  }

  alignas(kCacheLine) std::byte strip_sums_[kMostTileRows * kLongestRun * sizeof(float)];
  const Workplace& place_;
  const Unit& unit_;
  const Group& group_;
  const Panel& a_;
  const Panel& b_;
  bool transposed_;
  Blocking blocking_;
  bool sums_are_c_;
  /// Of the blocks of k.
  bool is_first_ = true;
  bool is_last_ = true;
  /// Tile after tile, in the order that they are visited.
  std::byte* kept_sums_ = nullptr;
  TileWork work_{};
};

}  // namespace

void multiply_panels(const Workplace& workplace, const Group& group, const Panel& a,
                     const Panel& b) {
  const bool transposed = gains_by_transposing(a, b);
  BlockLoops loops(workplace, group, transposed ? b : a, transposed ? a : b, transposed);
  workplace.unit.when_ready([&] { loops.run(); });
}

}  // namespace gemmflops::cpu
