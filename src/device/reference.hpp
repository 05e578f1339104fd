// The arithmetic of the check, shared by the CPU and the GPU. The reference is summed a tile at a
// time and compared at once, so it takes no memory.
#pragma once

#include <cmath>
#include <type_traits>

#include "device/scalars.hpp"

namespace gemmflops {

inline constexpr int kCheckTile = 64;

/// A place in C.
struct Element {
  Index matrix;
  Index row;
  Index column;
};

/// A part of C from its first element on, of at most kCheckTile × kCheckTile, within one expert.
struct Tile : Element {
  Index rows;
  /// The expert, or the matrix of the batch.
  Index b_matrix;
};

/// How some elements of C differ from the reference, each in units of the RMS expected of it.
struct Tally {
  double error_squares;
  double reference_squares;
  Index elements;
  /// The largest |difference| / max(|reference|, |reference before a bias|, expected RMS), and
  /// the element that has it.
  double worst_error;
  Index worst_index;
  double worst_value;
  double worst_reference;

  GEMMFLOPS_HOST_DEVICE void merge(const Tally& other) {
    error_squares += other.error_squares;
    reference_squares += other.reference_squares;
    elements += other.elements;
    if (other.worst_error > worst_error) {
      worst_error = other.worst_error;
      worst_index = other.worst_index;
      worst_value = other.worst_value;
      worst_reference = other.worst_reference;
    }
  }
};

/// An element's mean square is `unit`² · (`scaled` · its scales' mean square + `rest`).
struct Expectation {
  /// Above zero.
  double unit = 1;
  double scaled = 0;
  double rest = 1;
};

struct Comparison {
  /// With alpha and beta rounded as the kernels get them.
  Problem problem;
  Operands operands;
  Expectation expectation;
  Scalar output = problem.c().scalar;
  Scalar bias = problem.bias().scalar;
  ScaleDesc a_scales = problem.a_scales();
  ScaleDesc b_scales = problem.b_scales();

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double a_scale(const Tile& tile, Index row,
                                                     Index depth) const {
    return a_scales.matrices == 0 ? 1 : operands.a_scales[a_scales.index(tile.matrix, row, depth)];
  }
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double b_scale(const Tile& tile, Index depth,
                                                     Index column) const {
    return b_scales.matrices == 0 ? 1
                                  : operands.b_scales[b_scales.index(tile.b_matrix, column, depth)];
  }

  // An input times its scale, which is exact.
  template <class Input>
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double a(const Tile& tile, Index row, Index depth) const {
    const auto* elements = static_cast<const Input*>(operands.a);
    return static_cast<double>(elements[problem.a_index(tile.matrix, row, depth)]) *
           a_scale(tile, row, depth);
  }
  template <class Input>
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double b(const Tile& tile, Index depth, Index column) const {
    const auto* elements = static_cast<const Input*>(operands.b);
    return static_cast<double>(elements[problem.b_index(tile.b_matrix, depth, column)]) *
           b_scale(tile, depth, column);
  }

  /// Scales make some elements many times larger than others, and their errors with them.
  [[nodiscard]] GEMMFLOPS_HOST_DEVICE double expected_rms(const Tile& tile, Index row,
                                                          Index column) const {
    if (problem.scale == Scale::kNone) return expectation.unit;
    const Index step = problem.scale == Scale::kBlock ? Index{kScaleBlock} : problem.k;
    double squares = 0;
    for (Index depth = 0; depth < problem.k; depth += step) {
      const double scale = a_scale(tile, row, depth) * b_scale(tile, depth, column);
      squares +=
          scale * scale * fmin(static_cast<double>(step), static_cast<double>(problem.k - depth));
    }
    return expectation.unit *
           sqrt(expectation.scaled * squares / static_cast<double>(problem.k) + expectation.rest);
  }
};

/// Adds a·b to a sum. Narrower inputs multiply exactly in fp64. For fp64 inputs, what each product
/// and addition rounds away is collected in `lost`, which doubles the precision. That needs
/// contraction off, as the build has it for the files that include this one.
template <class Input>
GEMMFLOPS_HOST_DEVICE void add_product(double a, double b, double& sum, double& lost) {
  if constexpr (std::is_same_v<Input, double>) {
    const double product = a * b;
    const double next = sum + product;
    const double taken = next - sum;
    lost += fma(a, b, -product) + ((sum - (next - taken)) + (product - taken));
    sum = next;
  } else {
    sum = fma(a, b, sum);
  }
}

/// GELU's 0.5·x·(1 + tanh u) is written as x / (1 + e^(−2u)), where nothing cancels.
GEMMFLOPS_HOST_DEVICE inline double activate(Activation activation, double x) {
  constexpr double kRootOfTwoOverPi = 0.7978845608028654;
  if (activation == Activation::kNone) return x;
  if (activation == Activation::kRelu) return x < 0 ? 0 : x;
  return x / (1 + exp(-2 * kRootOfTwoOverPi * (x + 0.044715 * x * x * x)));
}

GEMMFLOPS_HOST_DEVICE inline Tally tally_element(const Comparison& comparison, const Tile& tile,
                                                 Index row, Index column, double sum, double lost) {
  const Problem& problem = comparison.problem;
  const Operands& operands = comparison.operands;
  const Index index = problem.c_index(tile.matrix, row, column);
  double addend =
      problem.beta == 0 ? 0 : problem.beta * read_output(comparison.output, operands.c0, index);
  // cuBLAS's kernels for misaligned sizes round C, and add the bias in a second pass.
  double before_bias = 0;
  if (problem.epilogue.bias) {
    before_bias = fabs(fma(problem.alpha, sum, addend));
    addend +=
        read_output(comparison.bias, operands.bias, problem.bias_index(tile.b_matrix, column));
  }
  const double reference = activate(problem.epilogue.activation,
                                    fma(problem.alpha, sum, fma(problem.alpha, lost, addend)));
  const double value = read_output(comparison.output, operands.c, index);
  const double expected = comparison.expected_rms(tile, row, column);
  const double error = fabs(value - reference) / expected;
  const double size = fabs(reference) / expected;
  const double largest = fmax(fmax(size, 1.0), before_bias / expected);
  return {error * error, size * size, 1, error / largest, index, value, reference};
}

}  // namespace gemmflops
