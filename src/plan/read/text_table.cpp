// Lists that are meant for the eye: Markdown, columns aligned by spaces, and bare sizes.
#include <fmt/format.h>

#include <algorithm>

#include "core/values.hpp"
#include "plan/read/shape_list.hpp"
#include "util/csv.hpp"

namespace gemmflops {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Calls `take(line)` until it returns false. A BadInput gets the line's number.
void for_lines(std::string_view text, const auto& take) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    if (!blaming(fmt::format("line {}", number), [&] { return take(text.substr(0, end)); })) return;
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
}

Cells cells_between(std::string line, std::initializer_list<std::string_view> separators) {
  for (const std::string_view separator : separators) line = replace_all(line, separator, "\n");
  Cells cells;
  for (const std::string_view cell : split(line, '\n')) {
    if (!cell.empty()) cells.emplace_back(cell);
  }
  return cells;
}

/// A unit stays with its heading: "time (usec)".
Cells words_of(std::string_view line) {
  Cells words;
  for (std::string& word : cells_between(std::string(line), {" ", "\t"})) {
    if (word.starts_with('(') && !words.empty()) {
      words.back() += ' ' + word;
    } else {
      words.push_back(std::move(word));
    }
  }
  return words;
}

Cells phrases_of(std::string_view line) { return cells_between(std::string(line), {"  ", "\t"}); }

Cells markdown_cells(std::string_view line) {
  if (line.find('|') == kNowhere) return {};
  std::string text(trim(line));
  for (const char* emphasis : {"**", "`"}) text = replace_all(text, emphasis, "");
  const std::string escaped =
      replace_all(text.erase(0, text.starts_with('|') ? 1 : 0), "\\|", "\n");
  Cells cells;
  for (const std::string_view cell : split(escaped, '|'))
    cells.push_back(replace_all(std::string(cell), "\n", "|"));
  return cells;
}

bool has_three_numbers(const Cells& cells) {
  return std::ranges::count_if(
             cells, [](const std::string& cell) { return all_digits(cell.substr(0, 1)); }) >= 3;
}

std::string csv_line(const Cells& cells) {
  std::string line;
  for (const std::string& cell : cells) line += '"' + replace_all(cell, "\"", "\"\"") + "\",";
  return line + '\n';
}

/// Turns each line into one of CSV, so that messages name the right line.
class Converter {
 public:
  void take(std::string_view line) {
    if (const Cells cells = markdown_cells(line); is_shape_header(cells)) {
      header_.clear();
      in_markdown_ = true;
      csv_ += csv_line(cells);
    } else if (is_shape_header(words_of(line))) {
      in_markdown_ = false;
      header_ = line;
      header_at_ = csv_.size();
      width_ = 0;
      csv_ += '\n';
    } else {
      csv_ += csv_line(in_markdown_ ? cells : header_.empty() ? Cells{} : aligned_row(line));
    }
  }

  [[nodiscard]] const std::string& csv() const { return csv_; }

 private:
  Cells aligned_row(std::string_view line) {
    Cells cells = words_of(line);
    if (!has_three_numbers(cells) || cells[0].starts_with('#')) return {};
    if (width_ == 0) settle_header(line, cells);
    const std::size_t width = width_ + (indexed_ ? 1 : 0);
    if (cells.size() != width && phrases_of(line).size() == width) cells = phrases_of(line);
    // Prose has more words than numbers; and cells that don't line up harm only what follows them.
    if (cells.size() != width && !sizes_lead_) {
      if (std::ranges::none_of(cells, all_digits)) return {};
      throw BadInput(fmt::format("{} cells, and the header has {}; save the table as CSV",
                                 cells.size(), width));
    }
    if (indexed_) cells.erase(cells.begin());
    cells.resize(width_);
    return cells;
  }

  /// The first row shows whether there is an index, as pandas prints, and whether headings hold
  /// spaces.
  void settle_header(std::string_view line, const Cells& row) {
    Cells header = words_of(header_);
    indexed_ = all_digits(row[0]) && (row[0] == "0" || row.size() == header.size() + 1) &&
               line.find(row[0]) + row[0].size() < header_.find_first_not_of(' ');
    const std::size_t width = row.size() - (indexed_ ? 1 : 0);
    if (const Cells phrases = phrases_of(header_);
        header.size() != width && phrases.size() == width && is_shape_header(phrases))
      header = phrases;
    sizes_lead_ = is_shape_header({header.begin(), header.begin() + 3});
    width_ = header.size();
    csv_.replace(header_at_, 1, csv_line(header));
  }

  std::string csv_;
  bool in_markdown_ = false;
  std::string header_;
  std::size_t header_at_ = 0;
  std::size_t width_ = 0;
  bool indexed_ = false;
  bool sizes_lead_ = false;
};

/// Without its comment. A spreadsheet's error, such as #REF! or #N/A, is none.
Cells bare_sizes(std::string_view line) {
  // Markdown's fence, and Excel's line for the separator.
  if (line.starts_with("```") || line.starts_with("sep=")) return {};
  const std::string_view first = trim(line.substr(0, line.find_first_of(",;\t")));
  const bool is_error = first.find(' ') == kNowhere &&
                        (first == "#N/A" || first.ends_with('!') || first.ends_with('?'));
  return cells_between(lower_case(is_error ? line : line.substr(0, line.find('#'))),
                       {" ", "\t", ",", ";", "x", "×", "\"", "(", ")"});
}

/// Also "512.0", and "5.12e+02" as NumPy saves it.
Index bare_size(const std::string& text) {
  return parse_size(CsvReader("", ';').plain_number(text, true));
}

}  // namespace

bool has_text_table(std::string_view beginning) {
  constexpr int kMostLinesAbove = 100;
  bool found = false;
  int lines = 0;
  for_lines(beginning, [&](std::string_view line) {
    found = is_shape_header(markdown_cells(line)) || is_shape_header(words_of(line));
    return !found && ++lines < kMostLinesAbove;
  });
  return found;
}

ShapeList read_text_table(std::string_view text, const Overridden& overridden) {
  Converter converter;
  for_lines(text, [&](std::string_view line) {
    converter.take(line);
    return true;
  });
  return read_shape_table(CsvReader(converter.csv(), ','), true, overridden);
}

bool is_bare_list(std::string_view beginning) {
  Cells first;
  for_lines(beginning, [&](std::string_view line) { return (first = bare_sizes(line)).empty(); });
  return first.size() >= 3 && std::ranges::all_of(first, [](std::string_view cell) {
           return to_number<double>(cell.substr(0, cell.size() - (cell.ends_with('k') ? 1 : 0)))
               .has_value();
         });
}

ShapeList read_bare_list(std::string_view text) {
  ShapeList list;
  for_lines(text, [&](std::string_view line) {
    const Cells sizes = bare_sizes(line);
    if (sizes.empty()) return true;
    // "4 096 512" has two numbers.
    if (sizes.size() != 3 ||
        std::ranges::any_of(sizes, [](const auto& size) { return size[0] == '0'; })) {
      throw BadInput(
          "without a header, each line is three sizes: m, n and k; for anything else, add a header "
          "such as m,n,k,calls or batch,m,n,k");
    }
    const Problem problem{
        .layout = {}, .m = bare_size(sizes[0]), .n = bare_size(sizes[1]), .k = bare_size(sizes[2])};
    list.cases.push_back({{.problem = problem}, {"m", "n", "k"}});
    require_within_case_limit(static_cast<double>(list.cases.size()));
    return true;
  });
  list.notices.emplace_back("it has no header, so its sizes are read as m, n and k");
  return list;
}

}  // namespace gemmflops
