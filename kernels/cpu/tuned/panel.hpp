#pragma once

#include <cstddef>

#include "core/problem.hpp"

namespace gemmflops::cpu {

inline constexpr Index kCacheLine = 64;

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

/// Brings a panel towards the core a few cache lines at a time, while other work goes on.
class Prefetcher {
 public:
  Prefetcher() = default;

  /// Reaches the panel's end after `turns`.
  Prefetcher(const Panel& panel, Index turns)
      : Prefetcher(panel.at(0, 0), panel.line_bytes(), turns, panel.lines(), panel.pitch) {}

  Prefetcher(const std::byte* first, Index line_bytes, Index turns, Index lines = 1,
             Index pitch = 0)
      : line_(first),
        pitch_(pitch),
        line_bytes_(line_bytes),
        lines_left_(line_bytes > 0 ? lines : 0),
        share_(kWhole * lines_left_ * ceil_div(line_bytes, kCacheLine) / turns + 1) {}

  void turn() {
    for (owed_ += share_; owed_ > 0 && lines_left_ > 0; owed_ -= kWhole) {
      __builtin_prefetch(line_ + offset_, 0, 2);
      offset_ += kCacheLine;
      if (offset_ < line_bytes_) continue;
      offset_ = 0;
      if (--lines_left_ > 0) line_ += pitch_;
    }
  }

 private:
  /// A turn's share can be less than a cache line.
  static constexpr Index kWhole = 256;

  const std::byte* line_ = nullptr;
  Index pitch_ = 0;
  Index line_bytes_ = 0;
  Index lines_left_ = 0;
  Index share_ = 0;
  Index offset_ = 0;
  Index owed_ = 0;
};

}  // namespace gemmflops::cpu
