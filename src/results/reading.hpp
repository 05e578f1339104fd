#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

/// What a result file holds.
struct Reading {
  std::vector<Row> rows;
  /// Fields that a Row can't hold, so that writing the rows again would lose them.
  std::vector<std::string> foreign_fields;
  /// Where the text breaks off in the middle of a row or an array. The rows before that are whole.
  Text cut_off;

  void note_foreign_field(std::string_view name);

  /// The rows, if they are all that there was. Throws BadInput if not.
  std::vector<Row> whole() &&;
};

// These take JSON, JSON Lines and CSV, and throw BadInput with the place and the cause.

Reading read_results(std::string_view text);
Reading read_result_file(const std::string& name);

}  // namespace gemmflops
