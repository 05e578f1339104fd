// The arithmetic of the check, shared by the CPU and the GPU. The reference is summed a tile at a
// time and compared at once, so it takes no memory.
#pragma once

#include <cmath>
#include <type_traits>

#include "core/problem.hpp"

namespace gemmflops {

inline constexpr int kCheckTile = 64;

/// A place in C.
struct Element {
  Index matrix;
  Index row;
  Index column;
};

/// A kCheckTile × kCheckTile part of C, named by its first element.
using Tile = Element;

/// How some elements of C differ from the reference, in units of `Comparison::expected_rms`.
struct Tally {
  double error_squares;
  double reference_squares;
  Index elements;
  /// The largest |difference| / max(|reference|, expected_rms), and the element that has it.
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

struct Comparison {
  /// With alpha and beta rounded as the kernels get them.
  Problem problem;
  Operands operands;
  /// Above zero.
  double expected_rms;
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

template <class Output>
GEMMFLOPS_HOST_DEVICE Tally tally_element(const Comparison& comparison, Index index, double sum,
                                          double lost) {
  const Problem& problem = comparison.problem;
  const auto* c0 = static_cast<const Output*>(comparison.operands.c0);
  const double addend = problem.beta == 0 ? 0 : problem.beta * static_cast<double>(c0[index]);
  const double reference = fma(problem.alpha, sum, fma(problem.alpha, lost, addend));
  const auto value = static_cast<double>(static_cast<const Output*>(comparison.operands.c)[index]);
  const double error = fabs(value - reference) / comparison.expected_rms;
  const double size = fabs(reference) / comparison.expected_rms;
  return {error * error, size * size, 1, error / fmax(size, 1.0), index, value, reference};
}

}  // namespace gemmflops
