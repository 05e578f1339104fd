#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/reading.hpp"

namespace gemmflops {

/// On one line, with every field.
std::string json_line(const Row& row);

/// Reads an array of rows, JSON Lines, or any run of the two. Missing fields stay null. Throws
/// BadInput with the line.
Reading read_json_rows(std::string_view text);

}  // namespace gemmflops
