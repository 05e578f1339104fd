// The room that a chart's words take. The reader's font is unknown, so a wide one is assumed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmflops {

/// In pixels, at 12 px.
double text_width(std::string_view words);

/// Cut in the middle if need be, as names often differ only at their ends.
std::string shortened(std::string_view words, double room);

/// Broken at spaces, or within a word that is longer than a line.
std::vector<std::string> broken_into_lines(std::string_view words, double room);

}  // namespace gemmflops
