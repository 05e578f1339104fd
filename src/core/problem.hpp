#pragma once

#include <cstdint>

#include "core/dtype.hpp"

#ifdef __CUDACC__
#define GEMMFLOPS_HOST_DEVICE __host__ __device__
#else
#define GEMMFLOPS_HOST_DEVICE
#endif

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

struct Layout {
  bool a_transposed = false;
  bool b_transposed = false;
  bool operator==(const Layout&) const = default;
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

  /// The length of a stored row.
  [[nodiscard]] Index lda() const { return layout.a_transposed ? m : k; }
  [[nodiscard]] Index ldb() const { return layout.b_transposed ? k : n; }

  // These are doubles because a case too large to run can pass 2^63.
  [[nodiscard]] double flop() const { return 2 * times_batch(m, n) * static_cast<double>(k); }
  [[nodiscard]] double a_bytes() const { return times_batch(m * k, input_size()); }
  [[nodiscard]] double b_bytes() const { return times_batch(k * n, input_size()); }
  [[nodiscard]] double c_bytes() const { return times_batch(m * n, output_size()); }
  [[nodiscard]] double c0_bytes() const { return beta == 0 ? 0 : c_bytes(); }
  [[nodiscard]] double input_bytes() const { return a_bytes() + b_bytes() + c0_bytes(); }
  [[nodiscard]] double total_bytes() const { return input_bytes() + c_bytes(); }

  [[nodiscard]] Index input_size() const { return size_of(describe(dtype).input); }
  [[nodiscard]] Index output_size() const { return size_of(describe(dtype).output); }
  [[nodiscard]] Index sum_size() const { return dtype == Dtype::kFp64 ? 8 : 4; }

 private:
  [[nodiscard]] double times_batch(Index x, Index y) const {
    return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(batch);
  }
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
