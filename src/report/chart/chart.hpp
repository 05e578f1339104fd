// Charts of rows, each a whole SVG document, and the page that holds them.
#pragma once

#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// GFLOPS against whichever size varies, with the peak drawn in. A single shape gets bars.
std::string speed_chart(Rows rows);

/// GFLOPS against FLOP per byte, under the roofs of peak and bandwidth. Empty with no such rows.
std::string roofline_chart(Rows rows);

/// The charts and the tables in one file, which has no script and loads nothing.
std::string html_page(Rows rows, const std::vector<std::string>& remarks);

}  // namespace gemmflops
