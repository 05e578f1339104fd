// Copies of A and B in the type and the order in which the microkernels read them.
#pragma once

#include <utility>

#include "kernels/cpu/tuned/conversions.hpp"
#include "kernels/cpu/tuned/microkernels.hpp"

namespace gemmflops::cpu {

inline void apply_scales(const Panel& panel, Index side, Index depth, Index count, float* values) {
  side += panel.first_side;
  depth += panel.first_depth;
  for (Index i = 0; i < count;) {
    const Index same = panel.k_major ? kScaleBlock - (depth + i) % kScaleBlock : 1;
    const float scale = panel.scales[panel.k_major ? panel.scale_layout.index(0, side, depth + i)
                                                   : panel.scale_layout.index(0, side + i, depth)];
    for (const Index end = std::min(count, i + same); i < end; ++i) values[i] *= scale;
  }
}

/// `wanted` elements of a stored line from this place on, with zeros past the panel's edges. They
/// are where they were stored if that will do, and otherwise in `spare`.
template <class I>
const typename I::Element* read_run(const Panel& panel, Index side, Index depth, Index wanted,
                                    typename I::Element* spare) {
  using Element = typename I::Element;
  const Index left = panel.k_major ? panel.depth - depth : panel.side - side;
  const Index count = side < panel.side && depth < panel.depth ? std::min(wanted, left) : 0;
  if (count == wanted && size_of(panel.scalar) == sizeof(Element))
    return reinterpret_cast<const Element*>(panel.at(side, depth));
  if (count > 0) widen<typename I::Set>(panel.scalar, panel.at(side, depth), count, spare);
  if constexpr (std::is_same_v<Element, float>) {
    if (panel.scales != nullptr) apply_scales(panel, side, depth, count, spare);
  }
  std::fill(spare + count, spare + wanted, Element{0});
  return spare;
}

/// Adds 128 to each signed byte of a B that the instruction reads as unsigned.
template <class I, class T>
void offset_b(T& lanes) {
  if constexpr (I::kUnsignedB) lanes ^= 0x80808080U;
}

template <class I, bool kIsB>
void pack_lines(const Panel& panel, std::byte* lines, Index pitch) {
  I::Set::run([&] {
    const auto length = round_up<Index>(panel.depth, I::kGroup * kGrain<I>);
    for (Index line = 0; line < panel.side; ++line) {
      auto* const to = reinterpret_cast<typename I::Element*>(lines + line * pitch);
      const auto* const run = read_run<I>(panel, line, 0, length, to);
      if (run != to) std::copy_n(run, length, to);
      if constexpr (kIsB && I::kUnsignedB) {
        for (Index i = 0; i < length; ++i) to[i] ^= 0x80U;
      }
    }
  });
}

/// From an MN-major panel, whose lines of one step are woven into lanes.
template <class I, Index kWidth, bool kIsB>
void pack_across(const Panel& panel, std::byte* strips, Index strip_pitch) {
  using Element = typename I::Element;
  using Lane = typename I::Lane;
  constexpr Index kStepsAhead = 8 / I::kGroup;
  constexpr Index kStepBytes = kWidth * sizeof(Lane);
  alignas(kCacheLine) Element spare[I::kGroup][kLongestRun];
  alignas(kCacheLine) Lane woven[kLongestRun];
  // find_excess reads on to the end of a turn.
  constexpr Index kMultiple = I::kUnsignedB && !kIsB ? kStepsPerTurn : kGrain<I>;
  const Index steps = round_up(ceil_div<Index>(panel.depth, I::kGroup), kMultiple);
  for (Index first = 0; first < panel.side; first += kLongestRun) {
    const Panel part = panel.sides(first, kLongestRun);
    const Index count = round_up(part.side, kWidth);
    Prefetcher ahead(part.depths(kStepsAhead * I::kGroup, part.depth),
                     std::max<Index>(1, steps - kStepsAhead));
    for (Index step = 0; step < steps; ++step) {
      ahead.turn();
      const Element* runs[I::kGroup];
      for (int i = 0; i < I::kGroup; ++i)
        runs[i] = read_run<I>(part, 0, step * I::kGroup + i, count, spare[i]);
      const Lane* lanes = woven;
      if constexpr (I::kGroup == 1) {
        lanes = runs[0];
      } else {
        for (Index j = 0; j < count; ++j) {
          Lane lane = 0;
          for (int i = 0; i < I::kGroup; ++i) lane |= Lane{runs[i][j]} << (32 / I::kGroup * i);
          if (kIsB) offset_b<I>(lane);
          woven[j] = lane;
        }
      }
      std::byte* to = strips + first / kWidth * strip_pitch + step * kStepBytes;
      for (Index j = 0; j < count; j += kWidth, to += strip_pitch) {
        if constexpr (kIsB) {
#pragma GCC unroll 4
          for (int i = 0; i < kTileVectors<I>; ++i) {
            typename I::Lanes vector;
            std::memcpy(&vector, lanes + j + i * I::kLanes, sizeof vector);
            std::memcpy(to + i * I::Set::kBytes, &vector, sizeof vector);
          }
        } else {
          std::memcpy(to, lanes + j, kStepBytes);
        }
      }
    }
  }
}

/// Trades the odd blocks of `kBlock` lanes in `upper` for the even ones in `lower`.
template <std::size_t kBlock, class Lanes, std::size_t... kLane>
void trade_blocks(Lanes& upper, Lanes& lower, std::index_sequence<kLane...> /*lanes*/) {
  constexpr std::size_t kOther = sizeof...(kLane) - kBlock;
#if __has_builtin(__builtin_shufflevector)
  const Lanes even = __builtin_shufflevector(upper, lower, kLane + kLane / kBlock % 2 * kOther...);
  lower = __builtin_shufflevector(upper, lower, kLane + kLane / kBlock % 2 * kOther + kBlock...);
#else
  constexpr decltype(upper < lower) kEven = {kLane + kLane / kBlock % 2 * kOther...};
  const Lanes even = __builtin_shuffle(upper, lower, kEven);
  lower = __builtin_shuffle(upper, lower, kEven + int{kBlock});
#endif
  upper = even;
}

template <std::size_t kBlock = 1, class Lanes, std::size_t kSide>
void transpose(Lanes (&square)[kSide]) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) {
    if (i / kBlock % 2 == 0)
      trade_blocks<kBlock>(square[i], square[i + kBlock], std::make_index_sequence<kSide>{});
  }
  if constexpr (2 * kBlock < kSide) transpose<2 * kBlock>(square);
}

/// From a K-major B, a square of lanes at a time. A strip needs room for whole squares.
template <class I>
void pack_transposed(const Panel& panel, std::byte* strips, Index strip_pitch) {
  using Element = typename I::Element;
  constexpr Index kBytes = I::Set::kBytes;
  constexpr Index kStepBytes = kTileVectors<I> * kBytes;
  constexpr Index kSquareDepth = I::kLanes * I::kGroup;
  alignas(kCacheLine) Element spare[I::kLanes][kLongestRun];
  for (Index vector = 0; vector * I::kLanes < panel.side; ++vector) {
    std::byte* to =
        strips + vector / kTileVectors<I> * strip_pitch + vector % kTileVectors<I> * kBytes;
    Prefetcher ahead(panel.sides((vector + 1) * I::kLanes, I::kLanes),
                     ceil_div(panel.depth, kSquareDepth));
    for (Index first = 0; first < panel.depth; first += kLongestRun) {
      const Index count = round_up(std::min(kLongestRun, panel.depth - first), kSquareDepth);
      const Element* runs[I::kLanes];
      for (int i = 0; i < I::kLanes; ++i)
        runs[i] = read_run<I>(panel, vector * I::kLanes + i, first, count, spare[i]);
      for (Index depth = 0; depth < count; depth += kSquareDepth) {
        ahead.turn();
        typename I::Lanes square[I::kLanes];
#pragma GCC unroll 16
        for (int i = 0; i < I::kLanes; ++i) std::memcpy(&square[i], runs[i] + depth, kBytes);
        transpose(square);
#pragma GCC unroll 16
        for (int i = 0; i < I::kLanes; ++i, to += kStepBytes) {
          offset_b<I>(square[i]);
          std::memcpy(to, &square[i], kBytes);
        }
      }
    }
  }
}

/// Tiles want each row of A to run along k.
template <class I>
void transpose_squares(const Panel& panel, std::byte* strips, Index strip_pitch) {
  constexpr Index kBytes = I::Set::kBytes;
  constexpr Index kStepBytes = kTileRows<I> * sizeof(typename I::Lane);
  for (Index row = 0; row < panel.side; row += I::kLanes) {
    std::byte* first =
        strips + row / kTileRows<I> * strip_pitch + row % kTileRows<I> / I::kLanes * kBytes;
    for (Index depth = 0; depth < panel.depth; depth += I::kLanes * I::kGroup) {
      typename I::Lanes square[I::kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < I::kLanes; ++i) load(square[i], first + i * kStepBytes);
      transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < I::kLanes; ++i, first += kStepBytes)
        std::memcpy(first, &square[i], kBytes);
    }
  }
}

template <class I>
void pack_a_strips(const Panel& panel, std::byte* strips, Index strip_pitch) {
  I::Set::run([&] {
    pack_across<I, kTileRows<I>, false>(panel, strips, strip_pitch);
    if constexpr (I::kOnTiles) transpose_squares<I>(panel, strips, strip_pitch);
  });
}

template <class I>
void pack_b_strips(const Panel& panel, std::byte* strips, Index strip_pitch) {
  I::Set::run([&] {
    if (panel.k_major) return pack_transposed<I>(panel, strips, strip_pitch);
    pack_across<I, kTileVectors<I> * I::kLanes, true>(panel, strips, strip_pitch);
  });
}

}  // namespace gemmflops::cpu
