#include "report/table.hpp"

#include <algorithm>

namespace gemmflops {
namespace {

constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kGap = 2;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// Breaks at spaces, or within a word that is longer than the page.
std::string wrapped(std::string_view text) {
  constexpr std::string_view kIndent = "    ";
  std::string lines;
  for (std::size_t room = kPageWidth; width_of(text) > room; room = kPageWidth - kIndent.size()) {
    std::size_t end = 0;
    for (std::size_t seen = 0; !starts_character(text[end]) || seen++ < room;) ++end;
    const std::size_t space = text.rfind(' ', end);
    if (space != std::string_view::npos && space > 0) end = space;
    lines.append(text.substr(0, end)).append("\n").append(kIndent);
    text = trim(text.substr(end));
  }
  return lines.append(text).append("\n");
}

std::vector<const Column*> columns_of(const Table& table, bool with_cases) {
  std::vector<const Column*> columns;
  if (with_cases) {
    for (const Column& column : table.case_columns) columns.push_back(&column);
  }
  for (const Column& column : table.result_columns) columns.push_back(&column);
  return columns;
}

std::size_t width_of(const Column& column) {
  std::size_t width = width_of(column.title);
  for (const std::string& cell : column.cells) width = std::max(width, width_of(cell));
  return width;
}

std::size_t row_count(const Table& table) { return table.result_columns.at(0).cells.size(); }

std::string describe_case(const Table& table, std::size_t row) {
  std::string line;
  for (const Column& column : table.case_columns) {
    line += (line.empty() ? "" : ", ") + column.title + " " + column.cells[row];
  }
  return line;
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~$").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::size_t width_of(const Table& table) {
  std::size_t width = 0;
  for (const Column* column : columns_of(table, true)) width += width_of(*column) + kGap;
  return width;
}

void clip(Column& column, std::size_t width) {
  for (std::string& cell : column.cells) {
    if (width_of(cell) <= width) continue;
    std::size_t end = 0;
    for (std::size_t seen = 1; !starts_character(cell[end]) || seen++ < width;) ++end;
    cell.erase(end) += "…";
  }
}

/// With its widest case columns cut until it fits, or until too little would be left of them.
Table clipped(Table table) {
  constexpr std::size_t kLeastWidth = 12;
  std::size_t width = kPageWidth;
  while (--width >= kLeastWidth && width_of(table) > kPageWidth + kGap) {
    for (Column& column : table.case_columns) clip(column, width);
  }
  table.clips_cases = false;
  return table;
}

}  // namespace

std::string table_as_text(const Table& table) {
  if (table.clips_cases) return table_as_text(clipped(table));
  // Where the case columns don't fit, each case gets a line of its own above its rows.
  const bool cases_fit = table.case_columns.empty() || width_of(table) <= kPageWidth + kGap;
  const std::vector<const Column*> columns = columns_of(table, cases_fit);
  std::vector<std::size_t> widths(columns.size());
  std::ranges::transform(columns, widths.begin(), [](auto column) { return width_of(*column); });

  const auto line = [&](const auto& cell_of) {
    std::string text;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string& cell = cell_of(*columns[i]);
      const std::string padding(widths[i] - width_of(cell), ' ');
      text.append(columns[i]->right_aligned ? padding + cell : cell + padding).append(kGap, ' ');
    }
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  };

  std::string text;
  for (const std::string& heading : table.heading) text += wrapped(heading);
  if (columns.empty()) return text;
  if (!text.empty()) text += '\n';
  text += line([](const Column& column) { return column.title; });
  for (std::size_t row = 0; row < row_count(table); ++row) {
    if (!cases_fit && (row == 0 || describe_case(table, row) != describe_case(table, row - 1))) {
      text += '\n' + wrapped(describe_case(table, row));
    }
    text += line([&](const Column& column) { return column.cells[row]; });
  }
  if (!table.closing.empty()) text += '\n';
  for (const std::string& closing : table.closing) text += wrapped(closing);
  return text;
}

std::string table_as_markdown(const Table& table) {
  const auto line = [&](const auto& cell_of) {
    std::string text = "|";
    for (const Column* column : columns_of(table, true)) text += ' ' + cell_of(*column) + " |";
    return text + '\n';
  };
  const auto list = [](const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text += "- " + markdown_text(item) + '\n';
    return text;
  };

  if (table.result_columns.empty()) return list(table.heading);
  std::string text = list(table.heading) + '\n';
  text += line([](const Column& column) { return markdown_text(column.title); });
  text +=
      line([](const Column& column) { return std::string(column.right_aligned ? "--:" : "---"); });
  for (std::size_t row = 0; row < row_count(table); ++row) {
    text += line([&](const Column& column) { return markdown_text(column.cells[row]); });
  }
  return table.closing.empty() ? text : text + '\n' + list(table.closing);
}

std::string markup_text(std::string_view text) {
  std::string safe = one_line(text);
  if (!is_utf8(safe))
    std::ranges::replace_if(safe, [](unsigned char byte) { return byte > 127; }, '?');
  for (const auto& [letter, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    safe = replace_all(safe, letter, entity);
  }
  return safe;
}

std::string table_as_html(const Table& table) {
  const auto line = [&](const char* tag, const auto& cell_of) {
    std::string text = "<tr>";
    for (const Column* column : columns_of(table, true)) {
      text += fmt::format("<{0}{1}>{2}</{0}>", tag, column->right_aligned ? " class=r" : "",
                          markup_text(cell_of(*column)));
    }
    return text + "</tr>\n";
  };
  const auto paragraphs = [](const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& words : lines) text += "<p>" + markup_text(words) + "</p>\n";
    return text;
  };

  std::string text = paragraphs(table.heading);
  if (table.result_columns.empty()) return text;
  text += "<div class=table tabindex=0><table><thead>" +
          line("th", [](const Column& column) { return column.title; }) + "</thead>\n";
  for (std::size_t row = 0; row < row_count(table); ++row) {
    text += line("td", [&](const Column& column) { return column.cells[row]; });
  }
  return text + "</table></div>\n" + paragraphs(table.closing);
}

}  // namespace gemmflops
