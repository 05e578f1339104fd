#include <fmt/format.h>

#include <algorithm>

#include "results/reading.hpp"
#include "util/csv.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// Null for a column that is not ours.
using Columns = std::vector<const Field*>;

bool is_header(const Cells& cells) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(cells, [&](const std::string& cell) {
      return trim(cell).size() == name.size() && lower_case(trim(cell)) == name;
    });
  };
  return has("status") && has("schema");
}

Columns read_header(Cells cells, FileReading& reading) {
  while (trim(cells.back()).empty()) cells.pop_back();
  Columns columns;
  for (const std::string& name : cells) {
    const Field* field = field_named(name);
    if (field == nullptr) {
      reading.note_foreign_field(name);
    } else if (std::ranges::count(columns, field) > 0) {
      throw BadInput(fmt::format("the column {} stands twice", name));
    }
    columns.push_back(field);
  }
  return columns;
}

// Where the comma starts the decimals, a spreadsheet leaves 0.25 as text, but takes 1.145e-06 for
// 1145e-06 and saves 1,15E-03. The error and its limit both grow so, and contradict nothing.
Text mixed_marks(const Columns& columns, const Cells& cells, const CsvReader& reader) {
  Text comma;
  Text point;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (columns[i] == nullptr || !std::holds_alternative<Real Row::*>(columns[i]->member)) continue;
    const std::size_t mark = cells[i].find_last_of(",.");
    if (mark == std::string::npos) continue;
    const auto words = [&] { return fmt::format("{} is {:.40}", columns[i]->name, cells[i]); };
    if (cells[i][mark] == '.') {
      if (!point && reader.plain_number(cells[i], false).find('.') != std::string::npos)
        point = words();
    } else if (!comma && columns[i]->name.starts_with("rel_error")) {
      // 2e-06 has no point to misread.
      const Real value = to_number<double>(reader.plain_number(cells[i], false));
      if (value != rounded(value, 1)) comma = words();
    }
  }
  if (!comma || !point) return std::nullopt;
  return fmt::format("line {}: {}, with a decimal comma, but {}", reader.line(), *comma, *point);
}

Row read_row(const Columns& columns, Cells& cells, const CsvReader& reader) {
  while (cells.size() > columns.size() && trim(cells.back()).empty()) cells.pop_back();
  if (cells.size() != columns.size()) {
    throw BadInput(fmt::format("{} cells, and the header has {}", cells.size(), columns.size()));
  }
  Row row;
  bool flop_was_rounded = false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (columns[i] == nullptr) continue;
    const Field& field = *columns[i];
    if (field.name == "flop" && cells[i].find_first_of("eE") != std::string::npos) {
      flop_was_rounded = true;
    } else if (std::holds_alternative<Text Row::*>(field.member)) {
      set_cell(row, field, text_of_csv_cell(field.name == "label" ? cells[i] : trim(cells[i])));
    } else {
      set_cell(row, field,
               reader.plain_number(cells[i], std::holds_alternative<Integer Row::*>(field.member)));
    }
  }
  // What spreadsheets do to 137438953472, to the version 13.0 and to the device 0.
  if (flop_was_rounded) row.flop = flop_of(row);
  if (row.cuda && all_digits(*row.cuda)) *row.cuda += ".0";
  if (row.device) row.device = reader.plain_number(*row.device, true);
  complete_row(row);
  return row;
}

}  // namespace

FileReading read_csv_rows(std::string_view text) {
  FileReading reading;
  std::optional<CsvReader> reader = CsvReader::at_header(text, is_header);
  if (!reader) {
    throw BadInput(
        "it is neither JSON nor CSV with our header, which has the columns status and schema");
  }
  Columns columns;
  Cells cells;
  try {
    while (reader->next(cells)) {
      if (is_header(cells)) {
        columns = read_header(cells, reading);
      } else {
        reading.rows.push_back(read_row(columns, cells, *reader));
        reading.lines.push_back(reader->line());
        if (!reading.misread) reading.misread = mixed_marks(columns, cells, *reader);
      }
    }
  } catch (const BadInput& error) {
    const std::string cause = fmt::format("line {}: {}", reader->line(), error.what());
    if (!reader->at_end() || text.ends_with('\n')) throw BadInput(cause);
    reading.cut_off = cause;
  }
  return reading;
}

}  // namespace gemmflops
