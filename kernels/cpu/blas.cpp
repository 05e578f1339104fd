// The BLAS library's GEMM. It is column-major, so it is asked for Cᵀ = Bᵀ·Aᵀ, which has the same
// bytes as our row-major C.
#include <cstring>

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

template <class T, Gemm<T>* kGemm>
void multiply(const Problem& problem, const Operands& operands) {
  const auto m = static_cast<int>(problem.m);
  const auto n = static_cast<int>(problem.n);
  const auto k = static_cast<int>(problem.k);
  const auto lda = static_cast<int>(problem.a().stride);
  const auto ldb = static_cast<int>(problem.b().stride);
  const auto alpha = static_cast<T>(problem.alpha);
  const auto beta = static_cast<T>(problem.beta);
  // BLAS updates C in place, so the copy is part of its time.
  if (problem.beta != 0) {
    std::memcpy(operands.c, operands.c0, static_cast<std::size_t>(problem.c().bytes()));
  }
  for (Index matrix = 0; matrix < problem.batch; ++matrix) {
    kGemm(problem.layout.b_transposed ? "T" : "N", problem.layout.a_transposed ? "T" : "N", &n, &m,
          &k, &alpha, static_cast<const T*>(operands.b) + problem.b_index(matrix, 0, 0), &ldb,
          static_cast<const T*>(operands.a) + problem.a_index(matrix, 0, 0), &lda, &beta,
          static_cast<T*>(operands.c) + problem.c_index(matrix, 0, 0), &n, 1, 1);
  }
}

}  // namespace

std::vector<Launcher> prepare_blas(const Problem& problem, Device& /*device*/) {
  return launcher_for(problem, problem.dtype == Dtype::kFp64 ? "dgemm" : "sgemm",
                      multiply<float, sgemm_>, multiply<double, dgemm_>);
}

}  // namespace gemmflops::cpu
