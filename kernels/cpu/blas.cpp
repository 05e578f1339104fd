// The BLAS library's GEMM. It is column-major, so it is asked for Cᵀ = Bᵀ·Aᵀ, which has the same
// bytes as our row-major C.
#include <algorithm>

#include "kernels/cpu/cpu_kernels.hpp"

// The Fortran interface, which every BLAS has. The last two arguments are the flags' lengths.
template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t,
                  std::size_t);
extern "C" Gemm<float> sgemm_;   // NOLINT(readability-identifier-naming)
extern "C" Gemm<double> dgemm_;  // NOLINT(readability-identifier-naming)

namespace gemmflops::cpu {
namespace {

template <class T>
void copy_c0(const Problem& problem, const Operands& operands) {
  const bool by_rows = problem.c().has_gaps();
  for (Index row = 0; row < (by_rows ? problem.batch * problem.m : 1); ++row) {
    std::copy_n(static_cast<const T*>(operands.c0) + row * problem.c_stride(),
                by_rows ? problem.n : problem.c_elements(),
                static_cast<T*>(operands.c) + row * problem.c_stride());
  }
}

template <class T, Gemm<T>* kGemm>
void multiply(const Problem& problem, const Operands& operands) {
  const auto n = static_cast<int>(problem.n);
  const auto k = static_cast<int>(problem.k);
  const auto lda = static_cast<int>(problem.a_stride());
  const auto ldb = static_cast<int>(problem.b_stride());
  const auto ldc = static_cast<int>(problem.c_stride());
  const auto alpha = static_cast<T>(problem.alpha);
  const auto beta = static_cast<T>(problem.beta);
  // BLAS updates C in place, so the copy is part of its time.
  if (problem.beta != 0) copy_c0<T>(problem, operands);
  for (Index matrix = 0; matrix < problem.batch; ++matrix) {
    for (Index row = 0; row < problem.m;) {
      const Group group = group_of(problem, operands, matrix, row);
      const auto m = static_cast<int>(group.end_row - row);
      kGemm(problem.layout.b_transposed ? "T" : "N", problem.layout.a_transposed ? "T" : "N", &n,
            &m, &k, &alpha,
            static_cast<const T*>(operands.b) + problem.b_index(group.b_matrix, 0, 0), &ldb,
            static_cast<const T*>(operands.a) + problem.a_index(matrix, row, 0), &lda, &beta,
            static_cast<T*>(operands.c) + problem.c_index(matrix, row, 0), &ldc, 1, 1);
      row = group.end_row;
    }
  }
}

}  // namespace

std::vector<Launcher> prepare_blas(const Problem& problem, Device& /*device*/) {
  return launcher_for(problem, problem.dtype == Dtype::kFp64 ? "dgemm" : "sgemm",
                      multiply<float, sgemm_>, multiply<double, dgemm_>);
}

}  // namespace gemmflops::cpu
