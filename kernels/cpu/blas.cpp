// The BLAS library's GEMM. It is column-major, so it is asked for Cᵀ = Bᵀ·Aᵀ, which has the same
// bytes as our row-major C.
#include <fmt/format.h>

#include "device/cpu/blas_library.hpp"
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
  const auto n = static_cast<int>(problem.n);
  const auto k = static_cast<int>(problem.k);
  const auto lda = static_cast<int>(problem.a_stride());
  const auto ldb = static_cast<int>(problem.b_stride());
  const auto ldc = static_cast<int>(problem.c_stride());
  const auto alpha = static_cast<T>(problem.alpha);
  const auto beta = static_cast<T>(problem.beta);
  if (problem.beta != 0) copy_c0(problem, operands);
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

std::vector<Launcher> prepare_blas(const Problem& problem, Device& device) {
  Launcher launcher =
      launcher_for(problem, problem.dtype == Dtype::kFp64 ? "dgemm" : "sgemm", blas_vector_bits(),
                   multiply<float, sgemm_>, multiply<double, dgemm_>);
  // Again, as OpenBLAS ends its threads whenever this process forks.
  const int wanted = device.info().processors;
  if (const int threads = start_blas_threads(wanted); threads < wanted) {
    launcher.caveat =
        fmt::format("this build of the BLAS uses only {} of the {} threads", threads, wanted);
  }
  return {launcher};
}

}  // namespace gemmflops::cpu
