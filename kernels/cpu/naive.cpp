// The definition of the product, as loops. In layout nn the inner loop walks down a column of B, so
// it uses one value of each cache line that it fetches, and every addition waits for the last.
#include "kernels/cpu/cpu_kernels.hpp"

namespace gemmflops::cpu {
namespace {

template <class T>
void multiply(const Problem& problem, const Operands& operands) {
  const auto* a = static_cast<const T*>(operands.a);
  const auto* b = static_cast<const T*>(operands.b);
#pragma omp parallel for collapse(3)
  for (Index matrix = 0; matrix < problem.batch; ++matrix) {
    for (Index row = 0; row < problem.m; ++row) {
      for (Index column = 0; column < problem.n; ++column) {
        const Group group = group_of(problem, operands, matrix, row);
        T sum = 0;
        for (Index depth = 0; depth < problem.k; ++depth) {
          sum += a[problem.a_index(matrix, row, depth)] *
                 b[problem.b_index(group.b_matrix, depth, column)];
        }
        write_result(problem, operands, group, row, column, sum);
      }
    }
  }
}

}  // namespace

std::vector<Launcher> prepare_naive(const Problem& problem, Device& /*device*/) {
  const auto bits = static_cast<int>(8 * problem.sum_size());
  return {launcher_for(problem, "ijk loops", bits, multiply<float>, multiply<double>)};
}

}  // namespace gemmflops::cpu
