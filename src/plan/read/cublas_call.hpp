// One line of a cuBLASLt log.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmflops {

struct CublasCall {
  /// In our row-major terms.
  Problem problem;
  /// What the call has, and the problem lacks: "a fused EPILOGUE_DGELU".
  std::vector<std::string> extras;
};

/// Empty for a line that is not a product. Throws Unsupported for a type that we have nothing
/// like, and BadInput for a product's line that is damaged.
std::optional<CublasCall> parse_cublas_call(std::string_view line);

}  // namespace gemmflops
