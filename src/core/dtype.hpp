#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#ifdef __CUDACC__
#define GEMMFLOPS_HOST_DEVICE __host__ __device__
#else
#define GEMMFLOPS_HOST_DEVICE
#endif

namespace gemmflops {

/// How one matrix element is stored. tf32 takes four bytes, with the low 13 bits zero.
enum class Scalar : std::uint8_t { kF64, kF32, kTf32, kF16, kBf16, kE4m3, kI8, kI32, kE5m2 };

/// The arithmetic of a product: what goes in, what it is summed in and what comes out.
enum class Dtype : std::uint8_t {
  kFp64,
  kFp32,
  kTf32,
  kFp16,
  kBf16,
  kFp8,
  kFp8Fast,
  kInt8,
  kFp8E5m2
};

struct DtypeInfo {
  Dtype dtype;
  std::string_view name;
  /// Of A, and of B.
  Scalar input;
  Scalar input_b;
  Scalar sum;
  Scalar output;
  std::array<std::string_view, 3> aliases;
};

// CUDA 12's nvcc can't evaluate std::to_array on these.
inline constexpr auto kDtypes = [] {
  using enum Scalar;
  return std::array<DtypeInfo, 9>{{
      {Dtype::kFp64, "fp64", kF64, kF64, kF64, kF64, {"double", "float64", "f64"}},
      {Dtype::kFp32, "fp32", kF32, kF32, kF32, kF32, {"float", "float32", "f32"}},
      {Dtype::kTf32, "tf32", kTf32, kTf32, kF32, kF32, {}},
      {Dtype::kFp16, "fp16", kF16, kF16, kF32, kF16, {"half", "float16", "f16"}},
      {Dtype::kBf16, "bf16", kBf16, kBf16, kF32, kBf16, {"bfloat16"}},
      {Dtype::kFp8, "fp8", kE4m3, kE4m3, kF32, kBf16, {"e4m3"}},
      {Dtype::kFp8Fast, "fp8-fast", kE4m3, kE4m3, kF32, kBf16, {}},
      {Dtype::kInt8, "int8", kI8, kI8, kI32, kI32, {"i8"}},
      {Dtype::kFp8E5m2, "fp8-e5m2", kE5m2, kE4m3, kF32, kBf16, {"e5m2"}},
  }};
}();

constexpr const DtypeInfo& describe(Dtype dtype) {
  return kDtypes.at(static_cast<std::size_t>(dtype));
}

constexpr bool is_fp8(Dtype dtype) { return describe(dtype).input_b == Scalar::kE4m3; }

GEMMFLOPS_HOST_DEVICE constexpr std::int64_t size_of(Scalar scalar) {
  if (scalar == Scalar::kF16 || scalar == Scalar::kBf16) return 2;
  if (scalar == Scalar::kE4m3 || scalar == Scalar::kE5m2 || scalar == Scalar::kI8) return 1;
  return scalar == Scalar::kF64 ? 8 : 4;
}

}  // namespace gemmflops
