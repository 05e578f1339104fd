#pragma once

#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// For each device whose rows have `calls`: its products by their share of the program's time.
std::vector<Table> time_rankings(Rows rows);

}  // namespace gemmflops
