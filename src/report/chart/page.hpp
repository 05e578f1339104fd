#pragma once

#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// The charts and the tables in one file, which has no script and loads nothing.
std::string html_page(Rows rows, const std::vector<std::string>& remarks);

}  // namespace gemmflops
