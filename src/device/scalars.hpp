// Element types for filling and checking, on the host and the device alike. They are written out
// here so that the check shares no conversion code with the kernels it checks.
#pragma once

#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "core/problem.hpp"
#include "util/with_constant.hpp"

namespace gemmflops {

template <class To, class From>
GEMMFLOPS_HOST_DEVICE To copy_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

/// A float narrower than fp32, in the top bits of `Bits`. Every magnitude from `kFirstSpecial` up
/// reads as NaN: to the check, an infinity is no better.
template <class Bits, int kExponentBits, int kFractionBits, std::uint32_t kFirstSpecial>
class NarrowFloat {
 public:
  NarrowFloat() = default;

  /// Rounds to nearest, ties to even.
  GEMMFLOPS_HOST_DEVICE explicit NarrowFloat(double value) {
    const auto wide = copy_bits<std::uint32_t>(static_cast<float>(value / rebias()));
    const std::uint32_t exact = wide & 0x7fffffffU;
    const std::uint32_t half = (1U << (kDropped - 1)) - 1 + ((exact >> kDropped) & 1U);
    const std::uint32_t rounded = (exact + half) >> kDropped;
    const std::uint32_t magnitude = rounded < kFirstSpecial ? rounded : kFirstSpecial;
    bits_ = static_cast<Bits>(((wide >> 31) << kSignBit) | (magnitude << kPadding));
  }

  GEMMFLOPS_HOST_DEVICE explicit operator double() const {
    const std::uint32_t bits = bits_;
    const std::uint32_t magnitude = (bits & ((1U << kSignBit) - 1)) >> kPadding;
    if (magnitude >= kFirstSpecial) return copy_bits<float>(0x7fc00000U);
    return copy_bits<float>(((bits >> kSignBit) << 31) | (magnitude << kDropped)) * rebias();
  }

 private:
  static constexpr int kSignBit = 8 * sizeof(Bits) - 1;
  static constexpr int kPadding = kSignBit - kExponentBits - kFractionBits;
  static constexpr int kDropped = 23 - kFractionBits;

  /// 2^(fp32's exponent bias − ours). Scaled by it, our subnormals line up with fp32's.
  GEMMFLOPS_HOST_DEVICE static double rebias() {
    return copy_bits<double>(std::uint64_t{1023 + 128 - (1 << (kExponentBits - 1))} << 52);
  }

  Bits bits_;
};

using Tf32 = NarrowFloat<std::uint32_t, 8, 10, 0x3fc00>;
using F16 = NarrowFloat<std::uint16_t, 5, 10, 0x7c00>;
using Bf16 = NarrowFloat<std::uint16_t, 8, 7, 0x7f80>;
using E4m3 = NarrowFloat<std::uint8_t, 4, 3, 0x7f>;
using E5m2 = NarrowFloat<std::uint8_t, 5, 2, 0x7c>;

/// In the order of Scalar.
using StoredTypes =
    std::tuple<double, float, Tf32, F16, Bf16, E4m3, std::int8_t, std::int32_t, E5m2>;

/// Calls `visit` with a value of the type that stores `scalar`.
template <class Visit>
auto visit_scalar(Scalar scalar, const Visit& visit) {
  return with_constant<std::tuple_size_v<StoredTypes>>(
      static_cast<std::size_t>(scalar), [&](auto index) {
        return visit(std::tuple_element_t<decltype(index)::value, StoredTypes>{});
      });
}

/// Calls `visit` with a value of A's type and one of B's.
template <class Visit>
auto visit_dtype(Dtype dtype, const Visit& visit) {
  return with_constant<kDtypes.size()>(static_cast<std::size_t>(dtype), [&](auto index) {
    constexpr DtypeInfo kType = kDtypes[decltype(index)::value];
    return visit(std::tuple_element_t<static_cast<std::size_t>(kType.input), StoredTypes>{},
                 std::tuple_element_t<static_cast<std::size_t>(kType.input_b), StoredTypes>{});
  });
}

/// Calls `visit` with a pointer to `first`, which is of one of the types that C can have.
template <class Visit>
GEMMFLOPS_HOST_DEVICE auto visit_output(Scalar scalar, const void* first, const Visit& visit) {
  void* elements = const_cast<void*>(first);
  if (scalar == Scalar::kF64) return visit(static_cast<double*>(elements));
  if (scalar == Scalar::kF16) return visit(static_cast<F16*>(elements));
  if (scalar == Scalar::kBf16) return visit(static_cast<Bf16*>(elements));
  if (scalar == Scalar::kI32) return visit(static_cast<std::int32_t*>(elements));
  return visit(static_cast<float*>(elements));
}

GEMMFLOPS_HOST_DEVICE inline double read_output(Scalar scalar, const void* first, Index index) {
  return visit_output(scalar, first,
                      [index](auto* elements) { return static_cast<double>(elements[index]); });
}

/// C is filled with this byte before a checked launch, and so are the inputs' gaps. It makes a NaN
/// of every float type, and of an integer a value that no input or accepted result has.
GEMMFLOPS_HOST_DEVICE constexpr std::uint8_t poison_byte(Scalar scalar) {
  return scalar == Scalar::kI32 || scalar == Scalar::kI8 ? 0x80 : 0xff;
}

/// For what lies around C, and in its gaps. In every type, these bytes make a small finite number.
/// Unlike a NaN, it changes when a kernel adds to it, and unlike zero, when one clears or scales
/// it.
inline constexpr std::uint8_t kMarkByte = 0x05;

template <class T>
GEMMFLOPS_HOST_DEVICE bool is_made_of(const T& element, std::uint8_t byte) {
  bool same = true;
  for (std::size_t i = 0; i < sizeof(T); ++i)
    same &= reinterpret_cast<const std::uint8_t*>(&element)[i] == byte;
  return same;
}

/// False for NaN, infinity and int32's poison.
template <class T>
GEMMFLOPS_HOST_DEVICE bool is_result(T element) {
  if constexpr (std::is_same_v<T, std::int32_t>) {
    return static_cast<std::uint32_t>(element) != 0x80808080U;
  } else {
    const auto bits = copy_bits<std::uint64_t>(static_cast<double>(element));
    return ((bits >> 52) & 0x7ffU) != 0x7ffU;
  }
}

/// A result where C has an element, and the mark in a gap.
template <class T>
GEMMFLOPS_HOST_DEVICE bool is_sound(const T* elements, const MatrixDesc& c, Index index) {
  const bool in_gap = c.stride > c.depth && index % c.stride >= c.depth;
  return in_gap ? is_made_of(elements[index], kMarkByte) : is_result(elements[index]);
}

}  // namespace gemmflops
