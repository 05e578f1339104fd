#pragma once

#include <span>

#include "device/reference.hpp"

namespace gemmflops {

Tally compare_on_cpu(const Comparison& comparison, std::span<const Tile> tiles);

}  // namespace gemmflops
