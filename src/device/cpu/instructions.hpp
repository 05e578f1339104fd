// The instructions that add products to sums. The peak's loop and `tuned` are both made from them.
#pragma once

#include <sys/auxv.h>

#include <cstdint>
#include <tuple>

#include "core/dtype.hpp"
#include "device/cpu/amx.hpp"
#include "device/cpu/vectors.hpp"

namespace gemmflops {

/// Adds to each lane of a vector of sums the products of `kGroup` elements of A and of B, which
/// follow each other in k. Integers are unsigned here, so that their sums may wrap.
template <class InstructionSet, class StoredElement, class SumOfProducts>
struct Instruction {
  using Set = InstructionSet;
  using Element = StoredElement;
  using Sum = SumOfProducts;
  static constexpr int kGroup = int{sizeof(Sum)} / int{sizeof(Element)};
  static constexpr int kLanes = Set::kBytes / sizeof(Sum);
  using Lane = std::conditional_t<kGroup == 1, Sum, std::uint32_t>;
  using Lanes = Vector<Lane, Set::kBytes>;
  using Sums = Vector<Sum, Set::kBytes>;

  /// What it needs beyond its set.
  static constexpr std::string_view kExtension{};
  /// Whether it reads B's bytes as 0 to 255, and A's as signed.
  static constexpr bool kUnsignedB = false;
  /// Whether it multiplies squares of kLanes by kLanes, through `add_tiles` in place of `add`.
  static constexpr bool kOnTiles = false;

  static bool is_here() { return Set::is_here(); }
  static bool takes(Dtype dtype) {
    if constexpr (std::is_integral_v<Sum>) return describe(dtype).sum == Scalar::kI32;
    return describe(dtype).sum == (sizeof(Sum) == 8 ? Scalar::kF64 : Scalar::kF32);
  }
};

/// Narrower types are widened for it.
template <class Set, class T>
struct MultiplyAdd : Instruction<Set, T, T> {
  static constexpr std::string_view kName =
      std::is_integral_v<T> ? "integer multiply-add" : "multiply-add";
  static void add(auto& sums, const auto& a, const auto& b) { sums += a * b; }
};

#ifdef __x86_64__
// These are in assembly, because GCC copies the sums around their intrinsics.

struct Avx2Fp32 : MultiplyAdd<Avx2, float> {
  static void add(auto& sums, const auto& a, const auto& b) {
    asm("vfmadd231ps %1, %2, %0" : "+x"(sums) : "x"(a), "x"(b));
  }
};

struct Avx2Fp64 : MultiplyAdd<Avx2, double> {
  static void add(auto& sums, const auto& a, const auto& b) {
    asm("vfmadd231pd %1, %2, %0" : "+x"(sums) : "x"(a), "x"(b));
  }
};

/// int8 widened to int16. The instruction for pairs of bytes is no faster, and saturates.
template <class Set>
struct Int16Pairs : Instruction<Set, std::uint16_t, std::uint32_t> {
  static constexpr std::string_view kName = "vpmaddwd";
  static void add(auto& sums, const auto& a, const auto& b) {
    std::remove_reference_t<decltype(sums)> products;
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sums), "=&v"(products) : "v"(a), "v"(b));
  }
};

struct AvxVnni : Instruction<Avx2, std::uint8_t, std::uint32_t> {
  static constexpr std::string_view kName = "vpdpbusd";
  static constexpr std::string_view kExtension = " VNNI";
  static constexpr bool kUnsignedB = true;
  static bool is_here() { return Avx2::is_here() && __builtin_cpu_supports("avxvnni"); }
  static void add(auto& sums, const auto& a, const auto& b) {
    asm("%{vex%} vpdpbusd %1, %2, %0" : "+x"(sums) : "x"(a), "x"(b));
  }
};

struct Avx512Vnni : Instruction<Avx512, std::uint8_t, std::uint32_t> {
  static constexpr std::string_view kName = "vpdpbusd";
  static constexpr std::string_view kExtension = " VNNI";
  static constexpr bool kUnsignedB = true;
  static bool is_here() { return Avx512::is_here() && __builtin_cpu_supports("avx512vnni"); }
  static void add(auto& sums, const auto& a, const auto& b) {
    asm("vpdpbusd %1, %2, %0" : "+v"(sums) : "v"(a), "v"(b));
  }
};

struct Avx512Bf16 : Instruction<Avx512, std::uint16_t, float> {
  static constexpr std::string_view kName = "vdpbf16ps";
  static constexpr std::string_view kExtension = " BF16";
  static bool is_here() { return Avx512::is_here() && __builtin_cpu_supports("avx512bf16"); }
  static bool takes(Dtype dtype) { return dtype == Dtype::kBf16; }
  static void add(auto& sums, const auto& a, const auto& b) {
    asm("vdpbf16ps %1, %2, %0" : "+v"(sums) : "v"(a), "v"(b));
  }
};

template <class Element, class Sum>
struct Amx : Instruction<Avx512, Element, Sum> {
  static constexpr bool kOnIntegers = std::is_integral_v<Sum>;
  static constexpr std::string_view kName = kOnIntegers ? "AMX tdpbssd" : "AMX tdpbf16ps";
  static constexpr std::string_view kExtension = " AMX";
  static constexpr bool kOnTiles = true;
  static bool is_here() { return Avx512::is_here() && amx::is_permitted(); }
  static bool takes(Dtype dtype) { return dtype == (kOnIntegers ? Dtype::kInt8 : Dtype::kBf16); }
  template <int kSums, int kA, int kB>
  static void add_tiles() {
    if constexpr (kOnIntegers) return amx::add_int8<kSums, kA, kB>();
    amx::add_bf16<kSums, kA, kB>();
  }
};
#elif defined(__aarch64__)
struct NeonDot : Instruction<BaseVectors, std::uint8_t, std::uint32_t> {
  static constexpr std::string_view kName = "sdot";
  static constexpr std::string_view kExtension = " dotprod";
  static bool is_here() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
  static void add(auto& sums, const auto& a, const auto& b) {
    asm(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
  }
};
#endif

/// The fastest first. The last three take every dtype between them.
using Instructions = std::tuple<
#ifdef __x86_64__
    Amx<std::uint16_t, float>, Amx<std::uint8_t, std::uint32_t>, Avx512Bf16, Avx512Vnni,
    Int16Pairs<Avx512>, MultiplyAdd<Avx512, float>, MultiplyAdd<Avx512, double>, AvxVnni,
    Int16Pairs<Avx2>, Avx2Fp32, Avx2Fp64,
#elif defined(__aarch64__)
    NeonDot,
#endif
    MultiplyAdd<BaseVectors, std::uint32_t>, MultiplyAdd<BaseVectors, float>,
    MultiplyAdd<BaseVectors, double>>;

/// Tests raise it, to run what a CPU without the best instructions would.
inline int instructions_passed_over = 0;

/// Calls `visit` with the first instruction that this CPU has for the dtype, tiles aside if they
/// are not wanted.
template <class Visit>
void with_instruction_for(Dtype dtype, bool wants_tiles, const Visit& visit) {
  int to_pass = instructions_passed_over;
  const auto offer = [&]<class I>(I instruction) {
    constexpr bool kIsLast = std::is_same_v<I, MultiplyAdd<BaseVectors, typename I::Sum>>;
    if (!I::takes(dtype) || !I::is_here() || (!kIsLast && to_pass-- > 0)) return false;
    if (I::kOnTiles && !wants_tiles) return false;
    visit(instruction);
    return true;
  };
  std::apply([&](auto... instructions) { (offer(instructions) || ...); }, Instructions{});
}

}  // namespace gemmflops
