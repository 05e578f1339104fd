#pragma once

#include <bit>

#include "kernels/cpu/tuned/panel.hpp"

namespace gemmflops::cpu {

inline constexpr Index kCacheLine = 64;

/// Brings a panel towards the core a few cache lines at a time, while other work goes on. Every
/// turn fetches equally many, as a branch that varies would cost more than the fetching saves.
class Prefetcher {
 public:
  Prefetcher() = default;

  /// Reaches the panel's end within `turns`.
  Prefetcher(const Panel& panel, Index turns)
      : Prefetcher(panel.at(0, 0), panel.line_bytes(), turns, panel.lines(), panel.pitch) {}

  Prefetcher(const std::byte* first, Index line_bytes, Index turns, Index lines = 1,
             Index pitch = 0)
      : address_(std::bit_cast<Index>(first)),
        line_bytes_(round_up(line_bytes, kCacheLine)),
        gap_(pitch - line_bytes_),
        line_end_(address_ + line_bytes_),
        left_(lines * line_bytes_ / kCacheLine),
        each_turn_(left_ <= turns ? 1 : ceil_div(left_, turns)) {}

  void turn() {
    if (left_ <= 0) return;
    left_ -= each_turn_;
    for (Index i = each_turn_; i > 0; --i) {
      __builtin_prefetch(std::bit_cast<const void*>(address_), 0, 2);
      address_ += kCacheLine;
      const Index at_end = -Index{address_ == line_end_};
      address_ += at_end & gap_;
      line_end_ += at_end & (gap_ + line_bytes_);
    }
  }

 private:
  /// A number, because the last turn may pass the panel's end.
  Index address_ = 0;
  Index line_bytes_ = 0;
  Index gap_ = 0;
  Index line_end_ = 0;
  Index left_ = 0;
  Index each_turn_ = 0;
};

}  // namespace gemmflops::cpu
