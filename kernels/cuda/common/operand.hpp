#pragma once

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// A or B as it lies in memory: `side` rows (of m, or of n) by `depth` (k), stored in lines that
/// run along k if it is K-major, and along the side if it is MN-major.
struct Operand {
  Index side;
  Index depth;
  Index batch;
  bool k_major;
  Index element_bytes;
  Index pitch_bytes;

  static Operand a_of(const Problem& problem) {
    const Index size = problem.input_size();
    return {problem.m, problem.k,           problem.batch, !problem.layout.a_transposed,
            size,      problem.lda() * size};
  }
  static Operand b_of(const Problem& problem) {
    const Index size = problem.input_size();
    return {problem.n, problem.k,           problem.batch, problem.layout.b_transposed,
            size,      problem.ldb() * size};
  }

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index lines() const { return k_major ? side : depth; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index line_length() const { return k_major ? depth : side; }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index line_bytes() const {
    return line_length() * element_bytes;
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE Index matrix_bytes() const { return lines() * pitch_bytes; }

  /// The rows that a tile loads for itself. The copy engine is slow to fill in missing ones, and
  /// whatever lies in their place only reaches rows of C that don't exist.
  [[nodiscard]] int rows_loaded(int tile_side, int sharers) const {
    return k_major && sharers == 1 && side < tile_side ? static_cast<int>(side) : tile_side;
  }

  /// Copy engines move 16 bytes at a time, and tensor cores can transpose only 16- and 64-bit
  /// types.
  [[nodiscard]] bool needs_transposing() const {
    return !k_major && (element_bytes == 1 || element_bytes == 4);
  }
  [[nodiscard]] bool needs_repacking() const {
    return needs_transposing() || pitch_bytes % 16 != 0;
  }

  /// As the tensor-core kernels read it.
  [[nodiscard]] Operand repacked() const {
    if (!needs_repacking()) return *this;
    Operand result = *this;
    result.k_major = k_major || needs_transposing();
    // Lines on cache-line boundaries are read faster, but short ones would grow too much.
    result.pitch_bytes = round_up<Index>(result.line_bytes(), result.line_bytes() > 512 ? 128 : 16);
    return result;
  }
};

}  // namespace gemmflops::gpu
