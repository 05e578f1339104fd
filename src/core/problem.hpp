#pragma once

#include <cstdint>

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
  /// A double, because a case too large to run can pass 2^63.
  [[nodiscard]] double bytes() const { return real(batch * lines()) * real(pitch_bytes()); }
};

/// C(m×n) = alpha·A(m×k)·B(k×n) + beta·C0, row-major and dense, `batch` times.
struct Problem {
  Dtype dtype = Dtype::kFp32;
  Layout layout;
  Index m = 1;
  Index n = 1;
  Index k = 1;
  Index batch = 1;
  double alpha = 1;
  double beta = 0;

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index a_index(Index matrix, Index row, Index depth) const {
    return matrix * m * k + (layout.a_transposed ? depth * m + row : row * k + depth);
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index b_index(Index matrix, Index depth, Index column) const {
    return matrix * k * n + (layout.b_transposed ? column * k + depth : depth * n + column);
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index c_index(Index matrix, Index row, Index column) const {
    return (matrix * m + row) * n + column;
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index c_elements() const { return batch * m * n; }

  [[nodiscard]] MatrixDesc a() const {
    return {describe(dtype).input, m, k, batch, !layout.a_transposed, layout.a_transposed ? m : k};
  }
  [[nodiscard]] MatrixDesc b() const {
    return {describe(dtype).input, n, k, batch, layout.b_transposed, layout.b_transposed ? k : n};
  }
  /// And C0.
  [[nodiscard]] MatrixDesc c() const { return {describe(dtype).output, m, n, batch, true, n}; }

  [[nodiscard]] double flop() const { return 2 * (real(m) * real(n) * real(batch)) * real(k); }
  [[nodiscard]] double c0_bytes() const { return beta == 0 ? 0 : c().bytes(); }
  [[nodiscard]] double input_bytes() const { return a().bytes() + b().bytes() + c0_bytes(); }
  [[nodiscard]] double total_bytes() const { return input_bytes() + c().bytes(); }
  [[nodiscard]] Index sum_size() const { return size_of(describe(dtype).sum); }
};

/// The matrices of one launch, in the device's memory and aligned to 256 bytes.
/// `c0` is null when beta is 0, and never the same as `c`.
struct Operands {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c0 = nullptr;
  void* c = nullptr;
};

}  // namespace gemmflops
