// Runs of stored elements to and from what an instruction works in, as loops that vectorise. The
// check has conversions of its own.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "core/problem.hpp"

namespace gemmflops::cpu {

template <class Bits, int kExponentBits, int kFractionBits>
struct FloatFormat {
  static constexpr int kSignBit = kExponentBits + kFractionBits;
  static constexpr int kDropped = 23 - kFractionBits;
  static constexpr std::uint32_t kRebias = (128U - (1U << (kExponentBits - 1))) << 23;
  static constexpr std::uint32_t kLeastNormal = kRebias + (1U << 23);

  /// Of a finite number. Subnormals avoid fp32's, on which some CPUs are slow.
  static float widen(Bits bits) {
    if constexpr (kRebias == 0) return std::bit_cast<float>(std::uint32_t{bits} << kDropped);
    const std::uint32_t magnitude = (bits & ((1U << kSignBit) - 1)) << kDropped;
    const std::uint32_t if_subnormal = magnitude < (1U << 23) ? ~0U : 0U;
    const float value = std::bit_cast<float>(magnitude + kRebias + (if_subnormal & (1U << 23))) -
                        std::bit_cast<float>(if_subnormal & kLeastNormal);
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) |
                                (std::uint32_t{bits} >> kSignBit << 31));
  }

  /// To nearest, ties to even; past the largest number, to infinity.
  static Bits narrow(float value) {
    constexpr std::uint32_t kInfinity = ((1U << kExponentBits) - 1) << kFractionBits;
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t exact = bits & 0x7fffffffU;
    std::uint32_t rounded =
        (exact - kRebias + (1U << (kDropped - 1)) - 1 + ((exact >> kDropped) & 1U)) >> kDropped;
    if constexpr (kRebias != 0) {
      // The addition rounds at a subnormal's last digit.
      constexpr std::uint32_t kAligner = kLeastNormal + (kDropped << 23);
      const float aligned = std::bit_cast<float>(exact) + std::bit_cast<float>(kAligner);
      const std::uint32_t if_subnormal = exact < kLeastNormal ? ~0U : 0U;
      rounded = (rounded & ~if_subnormal) |
                ((std::bit_cast<std::uint32_t>(aligned) - kAligner) & if_subnormal);
    }
    return static_cast<Bits>((bits >> 31 << kSignBit) | std::min(rounded, kInfinity));
  }
};

using Fp16Format = FloatFormat<std::uint16_t, 5, 10>;
using Bf16Format = FloatFormat<std::uint16_t, 8, 7>;
using E4m3Format = FloatFormat<std::uint8_t, 4, 3>;
using E5m2Format = FloatFormat<std::uint8_t, 5, 2>;

template <class From, class To>
void convert(const void* from, Index count, void* to, const auto& each) {
  std::transform(static_cast<const From*>(from), static_cast<const From*>(from) + count,
                 static_cast<To*>(to), each);
}

/// int8 keeps its sign. Elements of the same size are copied.
template <class Set, class Element>
[[gnu::noinline]] void widen(Scalar scalar, const void* from, Index count, Element* to) {
  Set::run([&] {
    if (size_of(scalar) == sizeof(Element)) {
      std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(Element));
    } else if constexpr (std::is_integral_v<Element>) {
      convert<std::int8_t, Element>(from, count, to, [](int x) { return static_cast<Element>(x); });
    } else if constexpr (std::is_same_v<Element, float>) {
      const auto by = [&]<class Bits, int kE, int kF>(FloatFormat<Bits, kE, kF> format) {
        convert<Bits, float>(from, count, to, [&](Bits bits) { return format.widen(bits); });
      };
      if (scalar == Scalar::kF16) by(Fp16Format{});
      if (scalar == Scalar::kBf16) by(Bf16Format{});
      if (scalar == Scalar::kE4m3) by(E4m3Format{});
      if (scalar == Scalar::kE5m2) by(E5m2Format{});
    }
  });
}

template <class Sum>
void narrow(const Sum* from, Index count, Scalar scalar, void* to) {
  if (size_of(scalar) == sizeof(Sum)) {
    std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(Sum));
  } else if constexpr (std::is_same_v<Sum, float>) {
    const auto by = [&](auto format) {
      convert<float, std::uint16_t>(from, count, to, [&](float x) { return format.narrow(x); });
    };
    if (scalar == Scalar::kF16) by(Fp16Format{});
    if (scalar == Scalar::kBf16) by(Bf16Format{});
  }
}

}  // namespace gemmflops::cpu
