#include "report/result_tables.hpp"

#include <algorithm>

#include "util/groups.hpp"

namespace gemmflops {
namespace {

double total_ms(const Row& row) {
  return static_cast<double>(row.calls.value_or(0)) * row.time_ms.value_or(0);
}

/// A program gets cuBLAS's first choice, so that stands for it where it ran; else the fastest.
bool is_closer_to_program(const Row& row, const Row& other) {
  const auto closeness = [](const Row& entry) {
    return std::tuple(entry.time_ms.has_value(), entry.kernel == kCublasKernel,
                      entry.kernel == entry.baseline, -entry.time_ms.value_or(0));
  };
  return closeness(row) > closeness(other);
}

Table ranking_of(const std::vector<const Row*>& products) {
  std::vector<Row> rows;
  double total = 0;
  for (const Row* row : products) total += total_ms(rows.emplace_back(*row));
  std::ranges::stable_sort(rows, std::greater(), total_ms);

  Table table;
  table.heading = {fmt::format("By share of the time: all calls together take {} ms on {}",
                               figure(total), shown(rows[0].device_name))};
  add_case_columns(rows, table);
  table.result_columns = {
      column_of(rows, "calls", kRight, &Row::calls),
      column(
          rows, "total (ms)", kRight,
          [](const Row& row) { return row.time_ms ? figure(total_ms(row)) : shown(row.status); }),
      column(rows, "share", kRight,
             [&](const Row& row) {
               return row.time_ms ? fmt::format("{:.1f}%", 100 * total_ms(row) / total) : "-";
             }),
      column_of(rows, "% of peak", kRight, &Row::peak_pct, "{:.1f}"),
      column_of(rows, "bound", kLeft, &Row::bound),
      column_of(rows, "timed on", kLeft, &Row::kernel),
  };
  return table;
}

}  // namespace

std::vector<Table> time_rankings(Rows rows) {
  Groups<Groups<const Row*>> devices;
  for (const Row& row : rows) {
    if (!row.calls) continue;
    const Row*& chosen = devices[shown(row.host) + ' ' + shown(row.device)][case_key_of(row)];
    if (chosen == nullptr || is_closer_to_program(row, *chosen)) chosen = &row;
  }
  std::vector<Table> tables;
  for (Groups<const Row*>& products : devices.values()) {
    if (std::ranges::any_of(products.values(), [](const Row* row) { return total_ms(*row) > 0; }))
      tables.push_back(ranking_of(products.values()));
  }
  return tables;
}

}  // namespace gemmflops
