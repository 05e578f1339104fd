// One line of a cuBLASLt log.
#pragma once

#include <optional>
#include <string_view>

#include "plan/read/call_tally.hpp"

namespace gemmflops {

/// Empty for a line that is not a product. Throws Unsupported for a type that we have nothing
/// like, and BadInput for a product's line that is damaged.
std::optional<Call> parse_cublas_call(std::string_view line);

}  // namespace gemmflops
