// A row's fields as text, for every reader and writer.
#pragma once

#include <string>
#include <string_view>

#include "core/row.hpp"

namespace gemmflops {

/// Empty for null. Numbers are written so that they read back exactly.
std::string cell_text(const Row& row, const Field& field);

/// Null for a name that is no field's, whatever its letter case and the spaces around it.
const Field* field_named(std::string_view name);

// These throw BadInput.

void set_cell(Row& row, const Field& field, std::string_view text);

/// Refuses what is not a result row, and a row of a newer format.
void require_readable(const Row& row);

}  // namespace gemmflops
