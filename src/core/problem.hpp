#pragma once

#include <cstdint>
#include <optional>

#include "core/dtype.hpp"

namespace gemmflops {

using Index = std::int64_t;

/// The largest m, n, k or batch: what BLAS interfaces and launch grids can count.
inline constexpr Index kMaxExtent = 2147483647;

template <class T>
GEMMFLOPS_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
GEMMFLOPS_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

constexpr double real(Index value) { return static_cast<double>(value); }

struct Layout {
  bool a_transposed = false;
  bool b_transposed = false;
  bool operator==(const Layout&) const = default;
};

/// One operand as it lies in memory: `batch` matrices of `side` (m, or n for B) by `depth` (k). The
/// stored lines run along k if it is K-major, and along the side if it is MN-major. C is described
/// as K-major, with n for its depth.
struct MatrixDesc {
  Scalar scalar;
  Index side;
  Index depth;
  Index batch;
  bool k_major;
  /// The leading dimension: elements from one line to the next.
  Index stride;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index element_bytes() const { return size_of(scalar); }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index lines() const { return k_major ? side : depth; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index line_length() const { return k_major ? depth : side; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index pitch_bytes() const { return stride * element_bytes(); }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index matrix_bytes() const { return lines() * pitch_bytes(); }
  [[nodiscard]] bool has_gaps() const { return stride > line_length(); }
  /// A double, because a case too large to run can pass 2^63.
  [[nodiscard]] double bytes() const { return real(batch * lines()) * real(pitch_bytes()); }
};

enum class Activation : std::uint8_t { kNone, kRelu, kGelu };

/// What is fused behind the product. GELU is in its tanh form.
struct Fusion {
  bool bias = false;
  Activation activation = Activation::kNone;
  bool operator==(const Fusion&) const = default;
};

enum class Scale : std::uint8_t { kNone, kTensor, kRow, kBlock };
enum class Routing : std::uint8_t { kEven, kRandom, kSkewed };

/// Block scales cover this much of k, and of B's columns.
inline constexpr int kScaleBlock = 128;

/// Where the fp32 scales of A or of B lie. The layouts are cuBLASLt's.
struct ScaleDesc {
  Index matrices = 0;
  Index matrix_stride = 0;
  /// 0 where all rows (of m, or of n) have one scale.
  Index side_stride = 0;
  /// To the next kScaleBlock of k. 0 where all of k has one scale.
  Index depth_stride = 0;
  /// The rows that share a scale.
  Index side_block = 1;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index index(Index matrix, Index row, Index depth) const {
    return matrix * matrix_stride + (side_block == 1 ? row : row / kScaleBlock) * side_stride +
           depth / kScaleBlock * depth_stride;
  }
  [[nodiscard]] double bytes() const { return real(matrices) * real(matrix_stride) * 4; }
};

/// C(m×n) = act(alpha·scales·A(m×k)·B(k×n) + beta·C0 + bias), row-major, `batch` times.
///
/// With experts there is no batch. A's and C's rows are sorted by expert, and each expert has its
/// own B, with its scales and bias: for those, `matrix` is the expert.
struct Problem {
  Dtype dtype = Dtype::kFp32;
  Layout layout;
  Index m = 1;
  Index n = 1;
  Index k = 1;
  Index batch = 1;
  double alpha = 1;
  double beta = 0;
  Fusion epilogue = {};
  /// Empty for the dtype's own.
  std::optional<Scalar> output = std::nullopt;
  Scale scale = Scale::kNone;
  /// Elements from one stored row to the next, or 0 for dense rows.
  Index lda = 0;
  Index ldb = 0;
  Index ldc = 0;
  Index experts = 1;
  Routing routing = Routing::kRandom;
  std::uint32_t routing_seed = 0;

  bool operator==(const Problem&) const = default;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index a_stride() const {
    return lda > 0 ? lda : layout.a_transposed ? m : k;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index b_stride() const {
    return ldb > 0 ? ldb : layout.b_transposed ? k : n;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index c_stride() const { return ldc > 0 ? ldc : n; }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index a_index(Index matrix, Index row, Index depth) const {
    return layout.a_transposed ? (matrix * k + depth) * a_stride() + row
                               : (matrix * m + row) * a_stride() + depth;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index b_index(Index matrix, Index depth, Index column) const {
    return layout.b_transposed ? (matrix * n + column) * b_stride() + depth
                               : (matrix * k + depth) * b_stride() + column;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index c_index(Index matrix, Index row, Index column) const {
    return (matrix * m + row) * c_stride() + column;
  }
  /// A batch shares one bias.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index bias_index(Index matrix, Index column) const {
    return (experts > 1 ? matrix * n : 0) + column;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index c_elements() const { return batch * m * n; }

  [[nodiscard]] MatrixDesc a() const {
    return {describe(dtype).input, m, k, batch, !layout.a_transposed, a_stride()};
  }
  [[nodiscard]] MatrixDesc b() const {
    return {describe(dtype).input_b, n, k, batch * experts, layout.b_transposed, b_stride()};
  }
  /// And C0.
  [[nodiscard]] MatrixDesc c() const {
    return {output.value_or(describe(dtype).output), m, n, batch, true, c_stride()};
  }
  /// It has C's type, except that cuBLASLt wants bf16 between fp8 inputs and an fp32 C.
  [[nodiscard]] MatrixDesc bias() const {
    const Scalar scalar = is_fp8(dtype) && output == Scalar::kF32 ? Scalar::kBf16 : c().scalar;
    return {scalar, 1, n, epilogue.bias ? experts : 0, true, n};
  }

  [[nodiscard]] ScaleDesc a_scales() const {
    const auto rows = round_up<Index>(m, 4);
    if (scale == Scale::kBlock) return {batch, rows * ceil_div<Index>(k, kScaleBlock), 1, rows};
    return vector_scales(m, batch);
  }
  [[nodiscard]] ScaleDesc b_scales() const {
    if (scale != Scale::kBlock) return vector_scales(n, batch * experts);
    const auto blocks = round_up<Index>(ceil_div<Index>(k, kScaleBlock), 4);
    return {batch * experts, blocks * ceil_div<Index>(n, kScaleBlock), blocks, 1, kScaleBlock};
  }

  [[nodiscard]] double flop() const { return 2 * (real(m) * real(n) * real(batch)) * real(k); }
  [[nodiscard]] Index sum_size() const { return size_of(describe(dtype).sum); }

  // The memory that they take, gaps and idle experts included.
  [[nodiscard]] double c0_bytes() const { return beta == 0 ? 0 : c().bytes(); }
  [[nodiscard]] double input_bytes() const {
    return a().bytes() + b().bytes() + c0_bytes() + bias().bytes() + a_scales().bytes() +
           b_scales().bytes();
  }
  [[nodiscard]] double total_bytes() const { return input_bytes() + c().bytes(); }

 private:
  /// A tensor's one scale has 16 bytes to itself, as cuBLASLt wants it aligned.
  [[nodiscard]] ScaleDesc vector_scales(Index side, Index matrices) const {
    if (scale == Scale::kNone) return {};
    return scale == Scale::kRow ? ScaleDesc{matrices, side, 1} : ScaleDesc{matrices, 4};
  }
};

/// The data of one launch, in the device's memory and aligned to 256 bytes. What the problem lacks
/// is null, as `c0` is when beta is 0. `c0` is never the same as `c`.
struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c0 = nullptr;
  void* c = nullptr;
  const void* bias = nullptr;
  const float* a_scales = nullptr;
  const float* b_scales = nullptr;
  /// The first row of each expert, and then m.
  const std::int32_t* expert_offsets = nullptr;
};

/// The expert that has this row.
GEMMFLOPS_HOST_DEVICE inline int expert_of_row(const std::int32_t* offsets, Index experts,
                                               Index row) {
  int first = 0;
  for (auto count = static_cast<int>(experts); count > 1; count -= count / 2) {
    if (offsets[first + count / 2] <= row) first += count / 2;
  }
  return first;
}

}  // namespace gemmflops
