#pragma once

#include "measure/runner.hpp"

namespace gemmflops {

/// Puts the fastest candidates first and any that fail last, and says whether there was time to try
/// them all. Time the winner afresh: the best of many readings is biased in its favour.
bool sort_by_speed(Runner& runner, std::vector<Launcher>& candidates);

}  // namespace gemmflops
