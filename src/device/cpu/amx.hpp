// Intel's matrix unit. It has eight tile registers of 16 rows, and each row is an AVX-512 vector.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmflops::amx {

inline constexpr int kRows = 16;
inline constexpr int kRowBytes = 64;

/// Asks Linux to let this process use the tiles, which 5.16 and later can.
bool is_permitted();

/// A thread has its tiles for as long as one of these lives.
class Tiles {
 public:
  Tiles();
  ~Tiles();
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
};

// GCC's intrinsics take no template's constant, nor tell the compiler that they touch memory.

template <int kTile>
void zero() {
  asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
}

template <int kTile>
void load(const std::byte* first, std::int64_t pitch) {
  asm volatile("tileloadd (%1,%2), %%tmm%c0" : : "i"(kTile), "r"(first), "r"(pitch) : "memory");
}

/// For what passes through, and should push nothing out of the level-1 cache.
template <int kTile>
void stream(const std::byte* first, std::int64_t pitch) {
  asm volatile("tileloaddt1 (%1,%2), %%tmm%c0" : : "i"(kTile), "r"(first), "r"(pitch) : "memory");
}

template <int kTile>
void store(std::byte* first, std::int64_t pitch) {
  asm volatile("tilestored %%tmm%c0, (%1,%2)" : : "i"(kTile), "r"(first), "r"(pitch) : "memory");
}

template <int kSums, int kA, int kB>
void add_bf16() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kA), "i"(kB));
}

template <int kSums, int kA, int kB>
void add_int8() {
  asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kA), "i"(kB));
}

}  // namespace gemmflops::amx
