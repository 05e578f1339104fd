// The shapes that a user could change to, for `--advise`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/case.hpp"

namespace gemmflops {

/// For each size that matters in a scenario and each better size near it: every case that has it,
/// resized. `processors` is the GPU's SMs, or 0.
std::vector<Case> nearby_cases(std::span<const Case> cases, Index processors);

/// Names the cases whose stored rows are no multiple of 16 bytes, if there are any.
std::optional<std::string> misalignment_notice(std::span<const Case> cases);

}  // namespace gemmflops
