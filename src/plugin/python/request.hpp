#pragma once

#include "core/problem.hpp"
#include "kernels/support.hpp"
#include "util/json.hpp"

namespace gemmflops {

/// What python_request can describe.
Support python_support();

/// A problem as a Python kernel sees it: `problem`, the `views` of its operands, and the parameters
/// that `launch` `needs` for it.
Json python_request(const Problem& problem);

}  // namespace gemmflops
