// Each input element is a function of a key and its index, so that any thread can make it, or make
// it again to see that it is unchanged, and the host needs no copy.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/case.hpp"
#include "device/scalars.hpp"

namespace gemmflops {

/// Integer inputs are the float ones times these, rounded and held to ±127.
inline constexpr double kIntegerNormalScale = 32;
inline constexpr double kIntegerLargest = 127;

/// The SplitMix64 step: distinct inputs give unrelated outputs.
GEMMFLOPS_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

/// A fingerprint is the sum of this over a buffer's 8-byte words, the last filled up with zeros.
GEMMFLOPS_HOST_DEVICE inline std::uint64_t fingerprint_of_word(const void* first, Index bytes,
                                                               Index word) {
  std::uint64_t bits = 0;
  if (8 * word + 8 <= bytes) {
    memcpy(&bits, __builtin_assume_aligned(static_cast<const char*>(first) + 8 * word, 8), 8);
  } else {
    for (Index at = 8 * word; at < bytes; ++at)
      bits = bits << 8 | static_cast<const unsigned char*>(first)[at];
  }
  return scramble(bits ^ scramble(static_cast<std::uint64_t>(word)));
}

GEMMFLOPS_HOST_DEVICE inline double draw(Fill fill, std::uint64_t bits) {
  const double unit = static_cast<double>(bits >> 11) * 0x1p-53;
  if (fill == Fill::kZeros) return 0;
  if (fill == Fill::kPositive) return unit;
  if (fill == Fill::kUniform) return 2 * unit - 1;
  // Box-Muller in fp32 for speed. The last factor gives fp64 a full random fraction, which costs
  // power as real data does.
  const float radius = sqrtf(-2 * logf(static_cast<float>((bits & 0xffffffU) + 1) * 0x1p-24F));
  const float angle = static_cast<float>((bits >> 24) & 0xffffffU) * 0x1p-24F * 6.2831853F;
  return static_cast<double>(radius * cosf(angle)) * (1 + unit * 0x1p-20);
}

template <class T>
GEMMFLOPS_HOST_DEVICE T random_element(Fill fill, std::uint64_t key, Index index) {
  const double value = draw(fill, scramble(key + static_cast<std::uint64_t>(index)));
  if constexpr (std::is_integral_v<T>) {
    const double scaled = value * (fill == Fill::kNormal ? kIntegerNormalScale : kIntegerLargest);
    return static_cast<T>(rint(fmax(-kIntegerLargest, fmin(kIntegerLargest, scaled))));
  } else {
    return static_cast<T>(value);
  }
}

/// Equally spaced copies of a matrix, each with values of its own.
struct FillJob {
  void* first = nullptr;
  Scalar scalar = Scalar::kF32;
  Index elements = 0;
  Index stride_elements = 0;
  Index copies = 0;
  Fill fill = Fill::kNormal;
  std::uint64_t key = 0;
};

/// Writes one element of a job, and says whether it held another value.
template <class T>
GEMMFLOPS_HOST_DEVICE bool refill_element(const FillJob& job, Index copy, Index element) {
  const Index index = copy * job.stride_elements + element;
  T& stored = static_cast<T*>(job.first)[index];
  const T value = random_element<T>(job.fill, job.key, index);
  const bool changed = static_cast<double>(stored) != static_cast<double>(value);
  stored = value;
  return changed;
}

}  // namespace gemmflops
