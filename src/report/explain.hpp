#pragma once

#include <string>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

/// Up to two sentences on what keeps a row from the peak, from its own fields alone.
std::vector<std::string> explain_gap(const Row& row);

}  // namespace gemmflops
