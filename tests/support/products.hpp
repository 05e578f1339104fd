// Random products over all the axes together.
#pragma once

#include <random>
#include <span>

#include "core/problem.hpp"

namespace gemmflops::test {

/// Has one of `dtypes`, and sides of 1 to about `longest_side`. A third have sizes and strides that
/// are multiples of 16, which fast paths and cuBLAS want; an expert's rows are never aligned.
Problem random_product(std::mt19937& random, std::span<const Dtype> dtypes, Index longest_side);

}  // namespace gemmflops::test
