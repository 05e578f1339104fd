#include "results/formats.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "report/chart/chart.hpp"
#include "report/result_tables.hpp"
#include "report/table.hpp"
#include "results/workbook.hpp"
#include "util/csv.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

std::string csv_line(const auto& cell_of) {
  std::string line;
  for (const Field& field : kFields) line.append(cell_of(field)) += ',';
  line.back() = '\n';
  return line;
}

std::string csv_header() { return csv_line(std::mem_fn(&Field::name)); }

}  // namespace

Json asked_json(const Row& row) {
  Json object = Json::object();
  for (const Field* field : asked_fields())
    std::visit([&](auto member) { object[std::string(field->name)] = or_null(row.*member); },
               field->member);
  return object;
}

std::string json_line(const Row& row) {
  std::string line;
  for (const Field& field : kFields) {
    line.append(line.empty() ? "{\"" : ",\"").append(field.name).append("\":");
    std::visit([&](auto member) { line += row.*member ? json_text(or_null(row.*member)) : "null"; },
               field.member);
  }
  return line + '}';
}

Format format_of_output(const std::string& name) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".txt", ".json", ".jsonl", ".csv", ".md", ".html", ".svg", ".xlsx"});
  const auto* found =
      std::ranges::find(kExtensions, lower_case(std::filesystem::path(name).extension().string()));
  if (found == kExtensions.end()) {
    throw BadInput("--output " + name +
                   ": the extension chooses the format; use .json, .jsonl, .csv, .xlsx, .md, .txt, "
                   ".html or .svg");
  }
  const auto format = static_cast<Format>(found - kExtensions.begin());
  if (format == Format::kXlsx && !can_write_workbooks()) {
    throw BadInput("--output " + name +
                   ": this build has no libxlsxwriter; write a .csv, or install libxlsxwriter-dev "
                   "and build afresh");
  }
  return format;
}

bool holds_whole_rows(Format format) {
  return format == Format::kJson || format == Format::kJsonLines || format == Format::kCsv;
}

std::string RowWriter::add(std::span<const Row> rows) {
  std::string text;
  for (const Row& row : rows) {
    const auto cell = [&](const Field& field) {
      const bool is_text = std::holds_alternative<Text Row::*>(field.member);
      return is_text ? csv_text_cell(field.text(row)) : field.text(row);
    };
    if (format_ == Format::kJson) text += (started_ ? ",\n" : "[\n") + json_line(row);
    if (format_ == Format::kJsonLines) text += json_line(row) + '\n';
    if (format_ == Format::kCsv) text += (started_ ? "" : csv_header()) + csv_line(cell);
    if (!holds_whole_rows(format_)) held_.push_back(row);
    started_ = true;
  }
  return text;
}

std::string RowWriter::finish() {
  if (format_ == Format::kJson) return started_ ? "\n]\n" : "[]\n";
  if (format_ == Format::kCsv && !started_) return csv_header();
  if (format_ == Format::kHtml) return html_page(held_, remarks_);
  if (format_ == Format::kSvg) return speed_chart(held_);
  if (format_ == Format::kXlsx) return workbook_of(held_);
  std::string text;
  for (const Table& table : result_tables(held_, remarks_)) {
    text += (text.empty() ? "" : "\n") +
            (format_ == Format::kText ? table_as_text(table) : table_as_markdown(table));
  }
  return text;
}

}  // namespace gemmflops
