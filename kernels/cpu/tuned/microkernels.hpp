// The innermost loops, written once for every instruction `I`.
#pragma once

#include <cstring>

#include "kernels/cpu/tuned/unit.hpp"

namespace gemmflops::cpu {

template <class T>
void load(T& value, const std::byte* from) {
  std::memcpy(&value, from, sizeof value);
}

template <class I>
auto sum_of_lanes(const typename I::Sums& sums) {
  typename I::Sum total = 0;
  for (int lane = 0; lane < I::kLanes; ++lane) total += sums[lane];
  return total;
}

/// Each row of A's strip times the column that `load_b(lanes, offset, bytes)` gives.
template <class I, int kRows>
void dot_products(TileWork& work, const auto& load_b, typename I::Sum (&totals)[kRows]) {
  constexpr Index kBytes = I::Set::kBytes;
  typename I::Sums sums[kRows] = {};
  const auto add = [&](Index offset, Index bytes) {
    typename I::Lanes b = {};
    load_b(b, offset, static_cast<std::size_t>(bytes));
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      typename I::Lanes a = {};
      std::memcpy(&a, work.a.first + row * work.a.side_pitch + offset,
                  static_cast<std::size_t>(bytes));
      I::add(sums[row], a, b);
    }
  };
  const Index length = work.steps * Index{sizeof(typename I::Lane)};
  Index offset = 0;
  for (; offset + kBytes <= length; offset += kBytes) add(offset, kBytes);
  if (offset < length) add(offset, length - offset);
  for (int row = 0; row < kRows; ++row) totals[row] = sum_of_lanes<I>(sums[row]);
}

/// What the 128 that was added to each byte of an unsigned B has added to each row's sums.
template <class I, int kRows>
[[gnu::noinline]] void find_excess(TileWork& work, typename I::Sum (&excess)[kRows]) {
  I::Set::run([&] {
    const auto offsets = [](typename I::Lanes& b, Index, std::size_t) { b += 0x80808080U; };
    if (work.a.step_pitch == sizeof(typename I::Lane))
      return dot_products<I>(work, offsets, excess);

    // The rows take turns along this strip, which ends in zeros. Three vectors hold whole steps.
    constexpr int kVectors = 3;
    static_assert(kVectors * I::kLanes % kTileRows<I> == 0);
    typename I::Lanes b = {};
    offsets(b, 0, 0);
    typename I::Sums sums[kVectors] = {};
    for (Index offset = 0; offset < work.steps * work.a.step_pitch;) {
#pragma GCC unroll 3
      for (int i = 0; i < kVectors; ++i, offset += I::Set::kBytes) {
        typename I::Lanes a;
        load(a, work.a.first + offset);
        I::add(sums[i], a, b);
      }
    }
    typename I::Sum lanes[kVectors * I::kLanes / kTileRows<I>][kTileRows<I>];
    std::memcpy(lanes, sums, sizeof lanes);
    for (const auto& step : lanes) {
      for (int row = 0; row < kRows; ++row) excess[row] += step[row];
    }
  });
}

template <class I, int kRows>
void multiply_column(TileWork& work) {
  I::Set::run([&] {
    using Sum = typename I::Sum;
    Sum totals[kRows];
    Sum excess[kRows] = {};
    const auto load_b = [&](typename I::Lanes& b, Index offset, std::size_t bytes) {
      std::memcpy(&b, work.b.first + offset, bytes);
    };
    dot_products<I>(work, load_b, totals);
    if constexpr (I::kUnsignedB) find_excess<I>(work, excess);
    for (int row = 0; row < kRows; ++row) {
      Sum sum = 0;
      if (work.earlier != nullptr) load(sum, work.earlier + row * kTileVectors<I> * I::Set::kBytes);
      sum += totals[row] - excess[row];
      std::memcpy(work.sums + row * work.sums_pitch, &sum, sizeof sum);
    }
  });
}

/// With a `kAPitch`, that is A's step pitch and B is packed, so a whole turn is unrolled.
template <class I, int kRows, int kVectors, Index kAPitch = 0>
void multiply_tile(TileWork& work) {
  I::Set::run([&] {
    constexpr Index kBytes = I::Set::kBytes;
    constexpr Index kTilePitch = kTileVectors<I> * kBytes;
    typename I::Sum excess[kRows] = {};
    if constexpr (I::kUnsignedB) find_excess<I>(work, excess);
    typename I::Sums sums[kRows][kVectors];
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      typename I::Sums start = {};
      if constexpr (I::kUnsignedB) I::Set::broadcast(start, 0 - excess[i / kVectors]);
      sums[i / kVectors][i % kVectors] = start;
    }

    const std::byte* const earlier = work.earlier;
    for (Index i = 0; earlier != nullptr && i < kRows * kTilePitch; i += kCacheLine)
      __builtin_prefetch(earlier + i);

    const Strip a = work.a;
    const Strip b = work.b;
    constexpr int kUnrolled = kAPitch == 0 ? 1 : kStepsPerTurn;
    const Index a_pitch = kAPitch == 0 ? a.step_pitch : kAPitch;
    const Index b_pitch = kAPitch == 0 ? b.step_pitch : kTilePitch;
    // The empty asm statements keep the compiler from moving each row's address on at each step.
    const std::byte* rows[kRows];
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      rows[row] = a.first + row * a.side_pitch;
      asm("" : "+r"(rows[row]));
    }
    Index a_offset = 0;
    Index b_offset = 0;
    const auto step = [&](int ahead) {
      asm volatile("" : "+r"(a_offset), "+r"(b_offset));
      const std::byte* const b_lanes = b.first + b_offset + ahead * b_pitch;
      typename I::Lanes columns[kVectors];
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) load(columns[i], b_lanes + i * kBytes);
      // A whole cache line for each vector is more than the hardware's prefetcher keeps up with.
      if constexpr (kBytes == kCacheLine && kRows == kTileRows<I>) {
        constexpr Index kBytesAhead = 2048;
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i) __builtin_prefetch(b_lanes + i * kBytes + kBytesAhead);
      }
#pragma GCC unroll 6
      for (int row = 0; row < kRows; ++row) {
        typename I::Lane lane;
        load(lane, rows[row] + a_offset + ahead * a_pitch);
        typename I::Lanes lanes;
        I::Set::broadcast(lanes, lane);
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i) I::add(sums[row][i], lanes, columns[i]);
      }
    };
    const auto advance = [&](int steps) {
      a_offset += steps * a_pitch;
      b_offset += steps * b_pitch;
    };
    for (Index turns = work.steps / kStepsPerTurn; turns > 0; --turns) {
      work.next_a.turn();
      work.next_b.turn();
#pragma GCC unroll 1
      for (Index i = 0; i < kStepsPerTurn; i += kUnrolled) {
#pragma GCC unroll 16
        for (int ahead = 0; ahead < kUnrolled; ++ahead) step(ahead);
        advance(kUnrolled);
      }
    }
#pragma GCC unroll 1
    for (Index left = work.steps % kStepsPerTurn; left > 0; --left) {
      step(0);
      advance(1);
    }

    std::byte* const out = work.sums;
    const Index out_pitch = work.sums_pitch;
#pragma GCC unroll 24
    for (int i = 0; i < kRows * kVectors; ++i) {
      const int row = i / kVectors;
      const Index offset = i % kVectors * kBytes;
      typename I::Sums sum = sums[row][i % kVectors];
      if (earlier != nullptr) {
        typename I::Sums before;
        load(before, earlier + row * kTilePitch + offset);
        sum += before;
      }
      std::memcpy(out + row * out_pitch + offset, &sum, sizeof sum);
    }
  });
}

/// For AVX2, whose steps are so short that the loop's own instructions take a tenth of the time
/// where another thread shares the core.
template <class I, int kRows = kTileRows<I>, int kVectors = kTileVectors<I>>
void multiply_whole_tile(TileWork& work) {
  constexpr Index kLane = sizeof(typename I::Lane);
  if (work.b.step_pitch == kVectors * I::Set::kBytes) {
    if (work.a.step_pitch == kLane) return multiply_tile<I, kRows, kVectors, kLane>(work);
    if (work.a.step_pitch == kRows * kLane)
      return multiply_tile<I, kRows, kVectors, kRows * kLane>(work);
  }
  multiply_tile<I, kRows, kVectors>(work);
}

}  // namespace gemmflops::cpu
