#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmflops {

/// An RFC 4180 cell that a spreadsheet shows as text: what would start a formula gets a leading
/// apostrophe.
std::string csv_text_cell(std::string_view text);

/// The text that csv_text_cell was given, from a cell as CsvReader returns it.
std::string_view text_of_csv_cell(std::string_view cell);

using Cells = std::vector<std::string>;

/// Reads RFC 4180 records, with any line ending, from text that outlives it.
class CsvReader {
 public:
  CsvReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// A reader at the first line that `is_header` accepts with a comma, a semicolon or a tab between
  /// its cells. What stands above it, such as a title, is passed over.
  static std::optional<CsvReader> at_header(std::string_view text,
                                            const std::function<bool(const Cells&)>& is_header);

  /// Skips empty records. False at the end. Throws BadInput on a quote that is never closed.
  bool next(Cells& cells);

  /// A number as a spreadsheet shows it (`4,096`, `4096.0`, `0,5`, `4.1E+03`), in plain spelling.
  /// Other text comes back trimmed. Throws BadInput where a mark could be meant in two ways.
  [[nodiscard]] std::string plain_number(std::string_view cell, bool whole) const;

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  /// Where the latest record began, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  void learn_decimal_mark();
  [[nodiscard]] bool divides_thousands(std::string_view digits, char mark, bool whole) const;
  void next_record(Cells& cells);
  std::string next_cell();

  std::string_view rest_;
  char separator_;
  /// As the first records show it, or 0.
  char decimal_mark_ = 0;
  std::size_t line_ = 0;
  std::size_t lines_passed_ = 0;
};

}  // namespace gemmflops
