#pragma once

#include <cstddef>

#include "core/problem.hpp"

namespace gemmflops::cpu {

/// A rectangle of A or of B, where the caller has it: `side` rows of A, or columns of B, by `depth`
/// of k.
struct Panel {
  Scalar scalar;
  bool k_major;
  /// Bytes from one stored line to the next.
  Index pitch;
  const std::byte* matrix;
  /// This matrix's own, or null.
  const float* scales;
  ScaleDesc scale_layout;
  Index side;
  Index depth;
  Index first_side = 0;
  Index first_depth = 0;

  [[nodiscard]] Index lines() const { return k_major ? side : depth; }
  [[nodiscard]] Index line_bytes() const { return (k_major ? depth : side) * size_of(scalar); }
  [[nodiscard]] Index side_pitch() const { return k_major ? pitch : size_of(scalar); }
  [[nodiscard]] Index depth_pitch() const { return k_major ? size_of(scalar) : pitch; }
  [[nodiscard]] const std::byte* at(Index side_index, Index depth_index) const {
    return matrix + (first_side + side_index) * side_pitch() +
           (first_depth + depth_index) * depth_pitch();
  }

  // Both stop at the panel's end, and are empty past it.
  [[nodiscard]] Panel sides(Index first, Index count) const {
    Panel part = *this;
    narrow(part.first_side, part.side, first, count);
    return part;
  }
  [[nodiscard]] Panel depths(Index first, Index count) const {
    Panel part = *this;
    narrow(part.first_depth, part.depth, first, count);
    return part;
  }

 private:
  static void narrow(Index& start, Index& length, Index first, Index count) {
    length = first >= length ? 0 : count < length - first ? count : length - first;
    if (length > 0) start += first;
  }
};

}  // namespace gemmflops::cpu
