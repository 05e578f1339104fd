#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

/// What a result file holds.
struct FileReading {
  std::vector<Row> rows;
  /// Where each of them begins.
  std::vector<std::size_t> lines;
  /// Fields that a Row can't hold, so that writing the rows again would lose them.
  std::vector<std::string> foreign_fields;
  /// Where the text breaks off in the middle of a row or an array. The rows before that are whole.
  Text cut_off;
  /// Of rows whose figures contradict each other: the first one's line, the figures and the way
  /// out.
  Text contradiction;
  /// The first line whose decimal marks show that a spreadsheet misread it.
  Text misread;

  void note_foreign_field(std::string_view name);

  // These throw BadInput unless the rows are all that there was.
  void require_whole() const;
  std::vector<Row> whole() &&;
};

// These take JSON, JSON Lines and CSV, and throw BadInput with the place and the cause. That goes
// for a CSV whose figures a spreadsheet has made 1000 times too large, too.

FileReading read_results(std::string_view text);
FileReading read_result_file(const std::string& name);

/// An array of rows, JSON Lines, or any run of the two.
FileReading read_json_rows(std::string_view text);

/// Columns may come in any order, the header may repeat, and a spreadsheet may have saved the
/// numbers in its own way.
FileReading read_csv_rows(std::string_view text);

// What those two have in common.

/// Null for a name that is no field's, whatever its letter case and the spaces around it.
const Field* field_named(std::string_view name);

void set_cell(Row& row, const Field& field, std::string_view text);

/// Gives the axes that it lacks their defaults. Refuses what is no row, or one of a newer format.
void complete_row(Row& row);

}  // namespace gemmflops
