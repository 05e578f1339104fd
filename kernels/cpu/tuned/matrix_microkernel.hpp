// The innermost loop on AMX: up to 2×2 tiles of sums, with two tiles of A and two of B.
#pragma once

#include "device/cpu/amx.hpp"
#include "kernels/cpu/tuned/unit.hpp"

namespace gemmflops::cpu {

template <class I, int kDown, int kAcross>
void multiply_matrix_tiles(TileWork& work) {
  constexpr int kFirstOfA = 4;
  constexpr int kFirstOfB = 6;
  constexpr Index kTilePitch = 2 * amx::kRowBytes;
  constexpr Index kSumsBytes = 2 * amx::kRows * kTilePitch;
  const auto for_each_tile = [](const auto& visit) {
    for_each_below<kDown>([&](auto down) {
      for_each_below<kAcross>([&](auto across) { visit.template operator()<down(), across()>(); });
    });
  };
  for_each_tile([&]<int kI, int kJ> {
    if (work.earlier == nullptr) return amx::zero<2 * kI + kJ>();
    amx::stream<2 * kI + kJ>(work.earlier + kI * amx::kRows * kTilePitch + kJ * amx::kRowBytes,
                             kTilePitch);
  });

  // A strip of an MN-major A has each of its squares transposed, so its pitches trade places.
  const bool by_squares = work.a.side_pitch == sizeof(typename I::Lane);
  const Index a_pitch = by_squares ? work.a.step_pitch : work.a.side_pitch;
  for (Index step = 0; step < work.steps; step += amx::kRows) {
    // The next tile's earlier sums follow this one's.
    for (Index line = 0; line < 4 && work.earlier != nullptr && step * 16 < kSumsBytes; ++line)
      __builtin_prefetch(work.earlier + kSumsBytes + step * 16 + line * kCacheLine, 1, 2);
    work.next_a.turn();
    work.next_b.turn();
    const std::byte* const a = work.a.first + step * work.a.step_pitch;
    const std::byte* const b = work.b.first + step * work.b.step_pitch;
    for_each_tile([&]<int kI, int kJ> {
      if (kJ == 0) amx::load<kFirstOfA + kI>(a + kI * amx::kRows * work.a.side_pitch, a_pitch);
      if (kI == 0) amx::stream<kFirstOfB + kJ>(b + kJ * amx::kRowBytes, work.b.step_pitch);
      I::template add_tiles<2 * kI + kJ, kFirstOfA + kI, kFirstOfB + kJ>();
    });
  }

  for_each_tile([&]<int kI, int kJ> {
    amx::store<2 * kI + kJ>(work.sums + kI * amx::kRows * work.sums_pitch + kJ * amx::kRowBytes,
                            work.sums_pitch);
  });
}

}  // namespace gemmflops::cpu
