// Charts of rows, each a whole SVG document, and the page that holds them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// A chart that was only scaled down would be unreadable on a phone, so each has two layouts.
enum class Screen : std::uint8_t { kWide, kNarrow };

/// GFLOPS against whichever size varies, with the peak drawn in. A single shape gets bars.
std::string speed_chart(Rows rows, Screen screen = Screen::kWide);

/// GFLOPS against FLOP per byte, under the roofs of peak and bandwidth. Empty with no such rows.
std::string roofline_chart(Rows rows, Screen screen);

/// Each scenario's time, by label. Empty where no row has `calls` and a time.
std::string share_chart(Rows rows, Screen screen);

/// The charts and the tables in one file, which has no script and loads nothing.
std::string html_page(Rows rows, const std::vector<std::string>& remarks);

}  // namespace gemmflops
