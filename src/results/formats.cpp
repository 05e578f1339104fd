#include "results/formats.hpp"

#include "report/chart/chart.hpp"
#include "report/chart/page.hpp"
#include "report/result_tables.hpp"
#include "report/typeset.hpp"
#include "results/csv_rows.hpp"
#include "results/json_rows.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {

Format format_of_file(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return Format::kJson;
  if (extension == ".jsonl") return Format::kJsonLines;
  if (extension == ".csv") return Format::kCsv;
  if (extension == ".md") return Format::kMarkdown;
  if (extension == ".txt") return Format::kText;
  if (extension == ".html") return Format::kHtml;
  if (extension == ".svg") return Format::kSvg;
  throw BadInput(
      "the extension chooses the format; use .json, .jsonl, .csv, .md, .txt, .html or .svg");
}

bool holds_whole_rows(Format format) {
  return format == Format::kJson || format == Format::kJsonLines || format == Format::kCsv;
}

std::string RowWriter::add(std::span<const Row> rows) {
  std::string text;
  for (const Row& row : rows) {
    switch (format_) {
      case Format::kJson:
        text += (started_ ? ",\n" : "[\n") + json_line(row);
        break;
      case Format::kJsonLines:
        text += json_line(row) + '\n';
        break;
      case Format::kCsv:
        text += (started_ ? "" : csv_header()) + csv_line(row);
        break;
      default:
        held_.push_back(row);
    }
    started_ = true;
  }
  return text;
}

std::string RowWriter::finish() {
  if (format_ == Format::kJson) return started_ ? "\n]\n" : "[]\n";
  if (format_ == Format::kCsv && !started_) return csv_header();
  if (format_ == Format::kHtml) return html_page(held_, remarks_);
  if (format_ == Format::kSvg) return speed_chart(held_);
  std::string text;
  for (const Table& table : result_tables(held_, remarks_)) {
    text += (text.empty() ? "" : "\n") +
            (format_ == Format::kText ? table_as_text(table) : table_as_markdown(table));
  }
  return text;
}

}  // namespace gemmflops
