#pragma once

#include <string>

#include "report/table.hpp"

namespace gemmflops {

/// At most 100 columns wide.
std::string table_as_text(const Table& table);

std::string table_as_markdown(const Table& table);

std::string table_as_html(const Table& table);

/// Any text, safe between the tags or in a quoted attribute of HTML or SVG.
std::string markup_text(std::string_view text);

}  // namespace gemmflops
