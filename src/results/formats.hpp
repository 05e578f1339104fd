#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/row.hpp"
#include "util/json.hpp"

namespace gemmflops {

enum class Format : std::uint8_t { kText, kJson, kJsonLines, kCsv, kMarkdown, kHtml, kSvg, kXlsx };

/// Those of `--format`. A workbook is not text, and goes only to a file.
inline constexpr std::array<std::string_view, 7> kFormatNames{"text",     "json", "jsonl", "csv",
                                                              "markdown", "html", "svg"};

/// By extension. Throws BadInput with the choices, or if this build can't write it.
Format format_of_output(const std::string& name);

/// Whether the format has every field, and so can be read back.
bool holds_whole_rows(Format format);

/// The fields that say what was asked.
Json asked_json(const Row& row);

/// On one line, with every field.
std::string json_line(const Row& row);

/// Lines for the heading of the formats that have one.
using Remarks = std::vector<std::string>;

/// Turns rows into output piece by piece. The pieces, joined, are one document.
class RowWriter {
 public:
  explicit RowWriter(Format format, Remarks remarks = {})
      : format_(format), remarks_(std::move(remarks)) {}

  /// Tables and charts need all their rows, so they give nothing before the end.
  std::string add(std::span<const Row> rows);
  std::string finish();

 private:
  Format format_;
  Remarks remarks_;
  bool started_ = false;
  std::vector<Row> held_;
};

}  // namespace gemmflops
