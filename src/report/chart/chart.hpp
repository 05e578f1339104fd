// Charts of rows, each a whole SVG document.
#pragma once

#include <string>

#include "report/row_columns.hpp"

namespace gemmflops {

/// GFLOPS against whichever size varies, with the peak drawn in. A single shape gets bars.
std::string speed_chart(Rows rows);

/// GFLOPS against FLOP per byte, under the roofs of peak and bandwidth. Empty with no such rows.
std::string roofline_chart(Rows rows);

}  // namespace gemmflops
