// What is shown to a person, before it is set as text, Markdown or HTML.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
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
};

inline constexpr bool kLeft = false;
inline constexpr bool kRight = true;

template <class Items, class Cell>
Column column(const Items& items, std::string title, bool right_aligned, const Cell& cell) {
  Column result{std::move(title), right_aligned, {}};
  for (const auto& item : items) result.cells.push_back(one_line(cell(item)));
  return result;
}

/// "-" for null.
template <class T>
std::string shown(const std::optional<T>& value, const char* pattern = "{}") {
  return value ? one_line(fmt::format(fmt::runtime(pattern), *value)) : "-";
}

}  // namespace gemmflops
