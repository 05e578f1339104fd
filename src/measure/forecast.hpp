// Foresees how long a launch takes, so that one that would take an hour is never started.
#pragma once

#include <functional>
#include <optional>

#include "core/problem.hpp"

namespace gemmflops {

/// Times one launch of a smaller problem; empty if the kernel declines it.
using Probe = std::function<std::optional<double>(const Problem&)>;

/// Probes ever larger parts of the problem, until it is plain whether the whole fits in
/// `limit_seconds`. Errs on the long side when it clearly does. 0 if nothing needed probing.
double forecast_seconds(const Problem& problem, double limit_seconds, const Probe& probe);

}  // namespace gemmflops
