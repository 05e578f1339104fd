// CUDA's words for some failures name neither the cause nor the way out. These add both to such a
// message, which has the error's name in it, and leave any other as it is.
#pragma once

#include <string>

namespace gemmflops {

/// The versions are CUDA's numbers: 13010 for 13.1.
std::string explain_failure_to_open(std::string message, int built_cuda, int driver_cuda);

std::string explain_failure_to_run(std::string message);

}  // namespace gemmflops
