// Foresees how long a launch takes, so that one that would take an hour is never started.
#pragma once

#include "measure/runner.hpp"

namespace gemmflops {

/// Probes ever larger parts of the problem, until it is plain whether the whole fits in
/// --max-time. Errs on the long side when it clearly does. 0 if nothing needed probing.
double forecast_seconds(Runner& runner);

}  // namespace gemmflops
