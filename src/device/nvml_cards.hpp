#pragma once

#include <optional>

namespace gemmflops {

/// 90 if every card of the machine is a Hopper. Empty if they differ, as NVML and CUDA can number
/// them differently, or if NVML won't say. It doesn't start CUDA.
std::optional<int> capability_of_all_cards();

}  // namespace gemmflops
