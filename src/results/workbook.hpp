// Rows as an .xlsx workbook. Its numbers are numbers in every locale, and its text is never a
// formula.
#pragma once

#include <span>
#include <string>

#include "core/row.hpp"

namespace gemmflops {

/// False in a build without libxlsxwriter.
bool can_write_workbooks();

/// The file's bytes. Throws std::runtime_error.
std::string workbook_of(std::span<const Row> rows);

}  // namespace gemmflops
