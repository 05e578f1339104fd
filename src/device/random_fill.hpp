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

/// Equally spaced copies of a matrix, each with values of its own.
struct FillJob {
  enum Content : std::uint8_t {
    /// From `fill`, with poison in the gaps.
    kData,
    /// Log-uniform, within a factor of 2^octaves each way.
    kScales,
    /// Poison, with the mark in the gaps: a C before its launch.
    kBlank,
  };

  void* first = nullptr;
  Scalar scalar = Scalar::kF32;
  /// Of one copy, gaps included.
  Index elements = 0;
  Index stride_elements = 0;
  Index copies = 0;
  Fill fill = Fill::kNormal;
  std::uint64_t key = 0;
  /// Both are 0 for a matrix without gaps.
  Index line_length = 0;
  Index line_stride = 0;
  /// What every value is multiplied by.
  double magnitude = 1;
  Content content = kData;
  float octaves = 0;
};

/// From -1 to 1. Values go round that range in steps of the golden ratio, each moved on at random
/// by up to a quarter turn, so that no scale is much like its neighbour's by chance.
GEMMFLOPS_HOST_DEVICE inline float scale_exponent(std::uint64_t key, Index index,
                                                  std::uint64_t bits) {
  const std::uint64_t turn =
      key + static_cast<std::uint64_t>(index) * 0x9e3779b97f4a7c15U + bits / 4;
  return static_cast<float>(draw(Fill::kUniform, turn));
}

template <class T>
GEMMFLOPS_HOST_DEVICE T random_element(const FillJob& job, Index index) {
  const std::uint64_t bits = scramble(job.key + static_cast<std::uint64_t>(index));
  const double value = job.content == FillJob::kScales
                           ? exp2f(job.octaves * scale_exponent(job.key, index, bits))
                           : draw(job.fill, bits);
  if constexpr (std::is_integral_v<T>) {
    const double scaled =
        value * (job.fill == Fill::kNormal ? kIntegerNormalScale : kIntegerLargest);
    return static_cast<T>(rint(fmax(-kIntegerLargest, fmin(kIntegerLargest, scaled))));
  } else {
    return static_cast<T>(value * job.magnitude);
  }
}

/// Writes one element of a job, and says whether it held another value.
template <class T>
GEMMFLOPS_HOST_DEVICE bool refill_element(const FillJob& job, Index copy, Index element) {
  const Index index = copy * job.stride_elements + element;
  T& stored = static_cast<T*>(job.first)[index];
  const bool in_gap = job.line_stride > 0 && element % job.line_stride >= job.line_length;
  if (in_gap || job.content == FillJob::kBlank) {
    const bool marked = in_gap && job.content == FillJob::kBlank;
    const std::uint8_t byte = marked ? std::uint8_t{kMarkByte} : poison_byte(job.scalar);
    const bool changed = !is_made_of(stored, byte);
    memset(static_cast<void*>(&stored), byte, sizeof stored);
    return changed;
  }
  const T value = random_element<T>(job, index);
  const bool changed = static_cast<double>(stored) != static_cast<double>(value);
  stored = value;
  return changed;
}

}  // namespace gemmflops
