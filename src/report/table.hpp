// What is shown to a person, and how it is set as text, Markdown or HTML.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "util/text.hpp"

namespace gemmflops {

struct Column {
  std::string title;
  bool right_aligned = false;
  std::vector<std::string> cells;
};

struct Table {
  std::vector<std::string> heading;
  /// What each row is about. Where they don't fit the page, they get a line of their own.
  std::vector<Column> case_columns;
  /// With none, the table is only its lines.
  std::vector<Column> result_columns;
  std::vector<std::string> closing;
  /// Case columns that don't fit are cut short instead, so that the rows stay easy to compare.
  bool clips_cases = false;
};

inline constexpr bool kLeft = false;
inline constexpr bool kRight = true;

Column column(const auto& items, std::string title, bool right_aligned, const auto& cell) {
  Column result{std::move(title), right_aligned, {}};
  for (const auto& item : items) result.cells.push_back(one_line(cell(item)));
  return result;
}

/// "-" for null.
template <class T>
std::string shown(const std::optional<T>& value, const char* pattern = "{}") {
  return value ? one_line(fmt::format(fmt::runtime(pattern), *value)) : "-";
}

/// A column of one optional member.
template <class Item, class Value>
Column column_of(const auto& items, std::string title, bool right_aligned, Value Item::* member,
                 const char* pattern = "{}") {
  return column(items, std::move(title), right_aligned,
                [&](const Item& item) { return shown(item.*member, pattern); });
}

/// At most 100 columns wide.
std::string table_as_text(const Table& table);

std::string table_as_markdown(const Table& table);

std::string table_as_html(const Table& table);

/// Any text, safe between the tags or in a quoted attribute of HTML or SVG.
std::string markup_text(std::string_view text);

}  // namespace gemmflops
