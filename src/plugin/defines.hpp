// `--define TILE=32,64`: the values that a plugin is built with, one build for each combination.
#pragma once

#include <string>
#include <vector>

namespace gemmflops {

struct Define {
  std::string name;
  std::string value;
};

using Combination = std::vector<Define>;

/// Crosses the flags' lists. Without a flag there is one combination, which is empty. Throws
/// BadInput.
std::vector<Combination> combinations_of(const std::vector<std::string>& flags);

/// "[TILE=32,UNROLL=2]", or nothing for the empty one.
std::string suffix_of(const Combination& combination);

}  // namespace gemmflops
