#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/reading.hpp"

namespace gemmflops {

std::string csv_header();
std::string csv_line(const Row& row);

/// Columns may come in any order, the header may repeat, and a spreadsheet may have saved the
/// numbers in its own way. Throws BadInput with the line.
Reading read_csv_rows(std::string_view text);

}  // namespace gemmflops
