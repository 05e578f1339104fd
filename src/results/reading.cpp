#include "results/reading.hpp"

#include <fmt/format.h>

#include "core/axes.hpp"
#include "results/contradictions.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr const char* kMisreadDecimals =
    ": a spreadsheet has taken decimal points for thousands marks; use the original file, and "
    "import it with English (US) as the numbers' language";

bool parse_into(Text& value, std::string_view text) {
  value = text;
  return true;
}

bool parse_into(Real& value, std::string_view text) {
  value = to_number<double>(trim(text));
  return value.has_value();
}

// pandas writes a column with nulls in it as 4096.0.
bool parse_into(Integer& value, std::string_view text) {
  text = trim(text);
  value = to_number<std::int64_t>(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
  return value.has_value();
}

void vet_rows(FileReading& reading, bool from_csv) {
  std::size_t contradicted = 0;
  std::string first;
  for (std::size_t i = 0; i < reading.rows.size(); ++i) {
    for (const Field& field : kFields) {
      const auto* member = std::get_if<Text Row::*>(&field.member);
      if (from_csv && member != nullptr && !is_utf8(field.text(reading.rows[i])))
        throw BadInput(fmt::format("line {}: {}: {}", reading.lines[i], field.name, kNotUtf8));
    }
    const std::optional<Contradiction> found = contradiction_in(reading.rows, i);
    if (!found) continue;
    const std::string words = fmt::format("line {}: {}", reading.lines[i], found->words);
    if (from_csv && found->thousandfold) throw BadInput(words + kMisreadDecimals);
    if (contradicted++ == 0) first = words;
  }
  if (reading.misread) throw BadInput(*reading.misread + kMisreadDecimals);
  if (contradicted == 0) return;
  reading.contradiction = fmt::format(
      "{}. The figures of {} contradict each other, so the file was changed after it was written; "
      "use the original, or measure again",
      first, counted(contradicted, "row"));
}

}  // namespace

const Field* field_named(std::string_view name) {
  return find_field(replace_all(lower_case(trim(name)), " ", "_"));
}

void set_cell(Row& row, const Field& field, std::string_view text) {
  if (text.empty()) return;
  if (!std::visit([&](auto member) { return parse_into(row.*member, text); }, field.member)) {
    if (!is_utf8(text)) throw BadInput(fmt::format("{}: {}", field.name, kNotUtf8));
    const bool whole = std::holds_alternative<Integer Row::*>(field.member);
    throw BadInput(fmt::format("{} is '{:.40}', which is not a plain {}", field.name, text,
                               whole ? "whole number" : "number"));
  }
}

void complete_row(Row& row) {
  if (!row.schema || !row.status) {
    throw BadInput("it has no status or no schema, so it is not a whole result row");
  }
  if (*row.schema > kSchema) {
    throw BadInput(fmt::format("its schema is {}, and this version reads up to {}; upgrade",
                               *row.schema, kSchema));
  }
  const Row defaults = defaults_for(row);
  for (const Axis& axis : axes()) {
    if (axis.field->text(row).empty()) set_cell(row, *axis.field, axis.field->text(defaults));
  }
}

void FileReading::note_foreign_field(std::string_view name) {
  constexpr std::size_t kMostNamed = 10;
  if (foreign_fields.size() < kMostNamed) add_once(foreign_fields, fmt::format("'{:.40}'", name));
}

void FileReading::require_whole() const {
  if (cut_off) throw BadInput(*cut_off);
  if (!foreign_fields.empty()) {
    throw BadInput(foreign_fields[0] + " is not a field of this version's rows");
  }
}

std::vector<Row> FileReading::whole() && {
  require_whole();
  return std::move(rows);
}

FileReading read_results(std::string_view text) {
  text = without_byte_order_mark(text);
  const std::string_view content = trim(text);
  if (content.empty()) return {};
  const bool is_json = content.starts_with('[') || content.starts_with('{');
  FileReading reading = is_json ? read_json_rows(text) : read_csv_rows(text);
  vet_rows(reading, !is_json);
  return reading;
}

FileReading read_result_file(const std::string& name) {
  return read_results(InputFile(name).rest(std::size_t{8} << 30));
}

}  // namespace gemmflops
