#include "util/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

// Spreadsheets skip leading white space. Apostrophes are skipped so that the guard can be undone.
bool reads_as_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

/// Whether `mark` stands between groups of three digits, and nowhere else.
bool is_grouped_by(std::string_view digits, char mark) {
  const std::vector<std::string_view> groups = split(digits, mark);
  const auto is_group = [](std::string_view group) {
    return group.size() == 3 && all_digits(group);
  };
  return groups.size() > 1 && groups[0].size() <= 3 && all_digits(groups[0]) &&
         groups[0][0] != '0' && std::all_of(groups.begin() + 1, groups.end(), is_group);
}

}  // namespace

std::string csv_text_cell(std::string_view text) {
  std::string cell = reads_as_formula(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Some spreadsheets split on semicolons and tabs as well.
  const bool needs_quotes = cell.find_first_of(",;\t\"\r\n") != std::string::npos;
  return needs_quotes ? '"' + cell + '"' : cell;
}

std::string_view text_of_csv_cell(std::string_view cell) {
  return cell.starts_with('\'') && reads_as_formula(cell) ? cell.substr(1) : cell;
}

std::optional<CsvReader> CsvReader::at_header(std::string_view text,
                                              const std::function<bool(const Cells&)>& is_header) {
  constexpr std::size_t kMostLinesAbove = 100;
  Cells cells;
  for (std::size_t line = 0; line < kMostLinesAbove && !text.empty(); ++line) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    for (const char separator : {',', ';', '\t'}) {
      CsvReader reader(text, separator);
      reader.lines_passed_ = line;
      try {
        if (CsvReader(text.substr(0, InputFile::kChunkBytes), separator).next_record(cells);
            is_header(cells)) {
          reader.learn_decimal_mark();
          return reader;
        }
      } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): a title may have a lone quote.
      }
    }
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return std::nullopt;
}

bool CsvReader::next(Cells& cells) {
  while (!rest_.empty()) {
    next_record(cells);
    if (std::ranges::any_of(cells, [](const auto& cell) { return !trim(cell).empty(); }))
      return true;
  }
  return false;
}

std::string CsvReader::plain_number(std::string_view cell, bool whole) const {
  std::string text(trim(cell));
  if (all_digits(text)) return text;
  for (const char* space : {"\u00a0", "\u202f"}) text = replace_all(text, space, " ");
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const std::string_view digits = std::string_view(text).substr(sign);

  std::size_t decimal = digits.find_last_of(",.");
  if (decimal != std::string_view::npos && is_grouped_by(digits, digits[decimal]) &&
      divides_thousands(digits, digits[decimal], whole)) {
    decimal = std::string_view::npos;
  }
  std::string plain(digits.substr(0, decimal));
  for (const char mark : {',', '.', ' ', '\''}) {
    if (is_grouped_by(plain, mark)) std::erase(plain, mark);
  }
  if (decimal != std::string_view::npos) plain.append(".").append(digits.substr(decimal + 1));
  const std::optional<double> value = to_number<double>(plain.insert(0, sign, '-'));
  if (!value) return text;
  const bool spelled_as_real = plain.find_first_of(".eE") != std::string::npos;
  return whole && spelled_as_real && *value == std::floor(*value) ? fmt::format("{:.0f}", *value)
                                                                  : plain;
}

// For a number such as 4,096 or 1.500, which could be read either way.
bool CsvReader::divides_thousands(std::string_view digits, char mark, bool whole) const {
  if (std::ranges::count(digits, mark) > 1) return true;
  if (whole && !digits.ends_with("000") && (mark == ',' || separator_ != ',')) return true;
  if (decimal_mark_ != 0) return mark != decimal_mark_;
  if (separator_ == ',' && (whole || mark == '.')) return mark == ',';
  if (!whole && separator_ == '\t' && mark == '.') return false;
  throw BadInput(
      fmt::format("'{}' can be read in two ways, as its {} may divide thousands or start "
                  "the decimals; save the numbers without such marks",
                  digits, mark == ',' ? "comma" : "point"));
}

// One odd label, or the version 13.0, must not decide it.
void CsvReader::learn_decimal_mark() {
  constexpr int kRecords = 50;
  constexpr int kLeastLead = 3;
  CsvReader ahead(rest_.substr(0, InputFile::kChunkBytes), separator_);
  int commas = 0;
  int points = 0;
  Cells cells;
  try {
    for (int record = 0; record < kRecords && ahead.next(cells); ++record) {
      for (const std::string& cell : cells) {
        const auto has_decimals = [&](char mark) {
          const std::vector<std::string_view> parts = split(cell, mark);
          return parts.size() == 2 && all_digits(parts[0]) && all_digits(parts[1]) &&
                 !is_grouped_by(trim(cell), mark);
        };
        commas += has_decimals(',') ? 1 : 0;
        points += has_decimals('.') ? 1 : 0;
      }
    }
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): reading it in earnest will say so.
  }
  if (commas > 2 * points && commas >= kLeastLead) decimal_mark_ = ',';
  if (points > 2 * commas && points >= kLeastLead) decimal_mark_ = '.';
}

void CsvReader::next_record(Cells& cells) {
  // Files that were joined end to end have one at each seam.
  rest_ = without_byte_order_mark(rest_);
  line_ = lines_passed_ + 1;
  cells.assign(1, next_cell());
  while (rest_.starts_with(separator_)) {
    rest_.remove_prefix(1);
    cells.push_back(next_cell());
  }
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++lines_passed_;
}

std::string CsvReader::next_cell() {
  std::string cell;
  const std::string_view unpadded =
      rest_.substr(std::min(rest_.find_first_not_of(' '), rest_.size()));
  const bool quoted = unpadded.starts_with('"');
  if (quoted) rest_ = unpadded;
  // A doubled quote closes one quoted stretch and opens the next.
  for (bool first = true; rest_.starts_with('"'); first = false) {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) {
      if (rest_.find('\n') == std::string_view::npos) rest_ = {};
      throw BadInput("a quote is never closed");
    }
    if (!first) cell += '"';
    cell += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
  }
  lines_passed_ += static_cast<std::size_t>(std::ranges::count(cell, '\n'));
  const std::array stops{separator_, '\r', '\n'};
  const std::string_view bare = rest_.substr(0, rest_.find_first_of(stops.data(), 0, stops.size()));
  if (quoted && !trim(bare).empty())
    throw BadInput("text follows a closing quote; one of the quotes may be stray");
  rest_.remove_prefix(bare.size());
  return quoted ? cell : std::string(bare);
}

}  // namespace gemmflops
