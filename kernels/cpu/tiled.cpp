// Each thread owns a block of C, and copies blocks of A and B into buffers that stay in its cache,
// whatever their layout was. The inner loop runs along a row of B's block, which vectorises. It
// still loads one vector for each multiply-add; a BLAS keeps more of C in registers and loads less.
#include <fmt/format.h>

#include <algorithm>

#include "device/cpu/loops.hpp"
#include "device/cpu/vectors.hpp"
#include "kernels/cpu/cpu_kernels.hpp"

namespace gemmflops::cpu {
namespace {

constexpr Index kRows = 128;
constexpr Index kColumns = 128;
constexpr Index kDepth = 64;

// Independent sums in registers, so that no multiply-add waits for the one before.
constexpr int kVectorsPerStrip = 8;

template <class T>
struct alignas(64) Blocks {
  T a[kRows][kDepth];
  T b[kDepth][kColumns];
  T c[kRows][kColumns];
};

template <class T, int kVectorBytes>
void add_block_product(Blocks<T>& blocks, Index rows, Index columns, Index depths) {
  using Lanes [[gnu::may_alias]] = Vector<T, kVectorBytes>;
  constexpr Index kStrip = kVectorsPerStrip * sizeof(Lanes) / sizeof(T);
  for (Index strip = 0; strip < columns; strip += kStrip) {
    for (Index row = 0; row < rows; ++row) {
      Lanes sums[kVectorsPerStrip] = {};
      for (Index depth = 0; depth < depths; ++depth) {
        const auto* b = reinterpret_cast<const Lanes*>(&blocks.b[depth][strip]);
        for (int i = 0; i < kVectorsPerStrip; ++i) sums[i] += blocks.a[row][depth] * b[i];
      }
      auto* c = reinterpret_cast<Lanes*>(&blocks.c[row][strip]);
      for (int i = 0; i < kVectorsPerStrip; ++i) c[i] += sums[i];
    }
  }
}

template <class T>
void multiply_block(const Problem& problem, const Operands& operands, const Group& group, Index top,
                    Index rows, Index left) {
  const auto* a = static_cast<const T*>(operands.a);
  const auto* b = static_cast<const T*>(operands.b);
  const Index columns = std::min(kColumns, problem.n - left);

  static thread_local Blocks<T> blocks;
  for (Index row = 0; row < rows; ++row) std::ranges::fill(blocks.c[row], T{0});
  for (Index first = 0; first < problem.k; first += kDepth) {
    const Index depths = std::min(kDepth, problem.k - first);
    for (Index row = 0; row < rows; ++row) {
      for (Index depth = 0; depth < depths; ++depth) {
        blocks.a[row][depth] = a[problem.a_index(group.matrix, top + row, first + depth)];
      }
    }
    for (Index depth = 0; depth < depths; ++depth) {
      for (Index column = 0; column < columns; ++column) {
        blocks.b[depth][column] = b[problem.b_index(group.b_matrix, first + depth, left + column)];
      }
    }
    with_widest_vectors(
        [&](auto bytes) { add_block_product<T, bytes()>(blocks, rows, columns, depths); });
  }
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      write_result(problem, operands, group, top + row, left + column, blocks.c[row][column]);
    }
  }
}

template <class T>
void multiply(const Problem& problem, const Operands& operands) {
#pragma omp parallel for collapse(3) schedule(dynamic)
  for (Index matrix = 0; matrix < problem.batch; ++matrix) {
    for (Index top = 0; top < problem.m; top += kRows) {
      for (Index left = 0; left < problem.n; left += kColumns) {
        // With experts, a block's rows can have several Bs.
        for (Index row = top, end = std::min(top + kRows, problem.m); row < end;) {
          const Group group = group_of(problem, operands, matrix, row);
          multiply_block<T>(problem, operands, group, row, std::min(group.end_row, end) - row,
                            left);
          row = group.end_row;
        }
      }
    }
  }
}

}  // namespace

std::vector<Launcher> prepare_tiled(const Problem& problem, Device& /*device*/) {
  return {launcher_for(problem, fmt::format("{}x{}x{}", kRows, kColumns, kDepth), vector_bits(),
                       multiply<float>, multiply<double>)};
}

}  // namespace gemmflops::cpu
