// Hopper's warpgroup matrix instructions. All 128 threads of a warpgroup must call each of these.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/dtype.hpp"

namespace gemmflops::gpu::ptx {

/// Orders earlier register writes before the wgmma instructions that follow.
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int kPending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

/// Keeps the compiler from moving uses of the sums, or those of the first `kColumns`, across a
/// wgmma_wait.
template <int kColumns = 0, class Sum, int kCount>
__device__ void pin_registers(Sum (&sums)[2][kCount]) {
#pragma unroll
  for (int i = 0; i < (kColumns > 0 ? kColumns / 2 : 2 * kCount); ++i) {
    if constexpr (std::is_same_v<Sum, float>) {
      asm volatile("" : "+f"(sums[i % 2][i / 2])::"memory");
    } else {
      asm volatile("" : "+r"(sums[i % 2][i / 2])::"memory");
    }
  }
}

/// Describes a tile in shared memory, in swizzled lines of 128 or 64 bytes. The fields count 16
/// bytes: to the next 8 lines and, in an MN-major tile, to the next block, which is 64 lines on.
template <std::uint32_t kLineBytes = 128>
__device__ std::uint64_t wgmma_descriptor(std::uint32_t place) {
  constexpr std::uint64_t kHigh = (128 / kLineBytes << 30) | (8 * kLineBytes / 16);
  return kHigh << 32 | (place + (64 * kLineBytes / 16 << 16));
}

/// An address as wgmma_descriptor takes it: within the block, and in units of 16 bytes.
__device__ inline std::uint32_t descriptor_address(std::uint32_t address) {
  return (address & 0x3ffffU) / 16;
}

/// The columns of an instruction.
template <int kColumns>
using Width = std::integral_constant<int, kColumns>;

// wgmma<input, A is MN-major, B is MN-major>(width, sums, a, b, add): a 64 × width product over 32
// bytes of k, added to the first of the sums or replacing them. Only 16-bit inputs may be MN-major,
// and an e5m2 A goes with an e4m3 B. A thread's two rows and its pairs of columns lie as those of
// mma.sync do.
//
// wgmma_from_registers(width, sums, a, b, add) is the same for a tf32 A in registers: the thread's
// two rows at k = lane % 4, then at 4 further. They must stay as they are until it has ended.
// clang-format off
#define REGISTERS_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define REGISTERS_16 REGISTERS_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define REGISTERS_24 REGISTERS_16 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define REGISTERS_32 REGISTERS_24 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define REGISTERS_40 REGISTERS_32 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define REGISTERS_48 REGISTERS_40 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define REGISTERS_56 REGISTERS_48 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define REGISTERS_64 REGISTERS_56 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define REGISTERS_72 REGISTERS_64 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define REGISTERS_80 REGISTERS_72 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define REGISTERS_88 REGISTERS_80 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define REGISTERS_96 REGISTERS_88 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define REGISTERS_104 REGISTERS_96 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define REGISTERS_112 REGISTERS_104 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define REGISTERS_120 REGISTERS_112 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define REGISTERS_128 REGISTERS_120 ", %120, %121, %122, %123, %124, %125, %126, %127"

#define FOUR(c, j) c(sums[0][j]), c(sums[0][(j) + 1]), c(sums[1][j]), c(sums[1][(j) + 1])
#define EIGHT(c, i) FOUR(c, (i) / 2), FOUR(c, (i) / 2 + 2)
#define SUMS_8(c) EIGHT(c, 0)
#define SUMS_16(c) SUMS_8(c), EIGHT(c, 8)
#define SUMS_24(c) SUMS_16(c), EIGHT(c, 16)
#define SUMS_32(c) SUMS_24(c), EIGHT(c, 24)
#define SUMS_40(c) SUMS_32(c), EIGHT(c, 32)
#define SUMS_48(c) SUMS_40(c), EIGHT(c, 40)
#define SUMS_56(c) SUMS_48(c), EIGHT(c, 48)
#define SUMS_64(c) SUMS_56(c), EIGHT(c, 56)
#define SUMS_72(c) SUMS_64(c), EIGHT(c, 64)
#define SUMS_80(c) SUMS_72(c), EIGHT(c, 72)
#define SUMS_88(c) SUMS_80(c), EIGHT(c, 80)
#define SUMS_96(c) SUMS_88(c), EIGHT(c, 88)
#define SUMS_104(c) SUMS_96(c), EIGHT(c, 96)
#define SUMS_112(c) SUMS_104(c), EIGHT(c, 104)
#define SUMS_120(c) SUMS_112(c), EIGHT(c, 112)
#define SUMS_128(c) SUMS_120(c), EIGHT(c, 120)

#define WGMMA(WIDTH, COUNT, A, B, ADD, TYPES, CONSTRAINT, TAIL) \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #ADD ", 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n" #WIDTH TYPES \
               " {" REGISTERS_##COUNT "}, %" #A ", %" #B ", add" TAIL "; }" \
               : SUMS_##COUNT(CONSTRAINT) \
               : "l"(a), "l"(b), "r"(int{add}), "n"(int{kMnMajorA}), "n"(int{kMnMajorB}))

// COUNT is the sums in each thread. The other six number the operands that follow them.
#define WGMMA_WIDTH(WIDTH, COUNT, A, B, ADD, MAJOR_A, MAJOR_B, LAST) \
  template <Scalar kInput, bool kMnMajorA, bool kMnMajorB, class Sum, int kCount> \
  __device__ void wgmma(Width<WIDTH>, Sum (&sums)[2][kCount], std::uint64_t a, std::uint64_t b, \
                        bool add) { \
    static_assert(2 * kCount >= (COUNT)); \
    if constexpr (kInput == Scalar::kF16) { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k16.f32.f16.f16", "+f", ", 1, 1, %" #MAJOR_A ", %" #MAJOR_B); \
    } else if constexpr (kInput == Scalar::kBf16) { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k16.f32.bf16.bf16", "+f", ", 1, 1, %" #MAJOR_A ", %" #MAJOR_B); \
    } else if constexpr (kInput == Scalar::kTf32) { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k8.f32.tf32.tf32", "+f", ", 1, 1"); \
    } else if constexpr (kInput == Scalar::kE4m3) { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k32.f32.e4m3.e4m3", "+f", ", 1, 1"); \
    } else if constexpr (kInput == Scalar::kE5m2) { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k32.f32.e5m2.e4m3", "+f", ", 1, 1"); \
    } else { \
      WGMMA(WIDTH, COUNT, A, B, ADD, "k32.s32.s8.s8", "+r", ""); \
    } \
  } \
  template <int kCount> \
  __device__ void wgmma_from_registers(Width<WIDTH>, float (&sums)[2][kCount], \
                                       const uint2 (&a)[2], std::uint64_t b, bool add) { \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #ADD ", 0;\n" \
                 "wgmma.mma_async.sync.aligned.m64n" #WIDTH "k8.f32.tf32.tf32" \
                 " {" REGISTERS_##COUNT "}, {%" #A ", %" #MAJOR_A ", %" #MAJOR_B ", %" #LAST "}, %" #B ", add, 1, 1; }" \
                 : SUMS_##COUNT("+f") : "r"(a[0].x), "l"(b), "r"(int{add}), "r"(a[0].y), "r"(a[1].x), "r"(a[1].y)); \
  }

WGMMA_WIDTH(16, 8, 8, 9, 10, 11, 12, 13)
WGMMA_WIDTH(32, 16, 16, 17, 18, 19, 20, 21)
WGMMA_WIDTH(48, 24, 24, 25, 26, 27, 28, 29)
WGMMA_WIDTH(64, 32, 32, 33, 34, 35, 36, 37)
WGMMA_WIDTH(80, 40, 40, 41, 42, 43, 44, 45)
WGMMA_WIDTH(96, 48, 48, 49, 50, 51, 52, 53)
WGMMA_WIDTH(112, 56, 56, 57, 58, 59, 60, 61)
WGMMA_WIDTH(128, 64, 64, 65, 66, 67, 68, 69)
WGMMA_WIDTH(144, 72, 72, 73, 74, 75, 76, 77)
WGMMA_WIDTH(160, 80, 80, 81, 82, 83, 84, 85)
WGMMA_WIDTH(176, 88, 88, 89, 90, 91, 92, 93)
WGMMA_WIDTH(192, 96, 96, 97, 98, 99, 100, 101)
WGMMA_WIDTH(208, 104, 104, 105, 106, 107, 108, 109)
WGMMA_WIDTH(224, 112, 112, 113, 114, 115, 116, 117)
WGMMA_WIDTH(240, 120, 120, 121, 122, 123, 124, 125)
WGMMA_WIDTH(256, 128, 128, 129, 130, 131, 132, 133)
// clang-format on

}  // namespace gemmflops::gpu::ptx
