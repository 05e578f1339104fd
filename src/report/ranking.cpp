#include "report/ranking.hpp"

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
    return std::tuple(entry.time_ms.has_value(), entry.kernel == "cublas",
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
      column(rows, "calls", kRight, [](const Row& row) { return shown(row.calls); }),
      column(
          rows, "total (ms)", kRight,
          [](const Row& row) { return row.time_ms ? figure(total_ms(row)) : shown(row.status); }),
      column(rows, "share", kRight,
             [&](const Row& row) {
               return row.time_ms ? fmt::format("{:.1f}%", 100 * total_ms(row) / total) : "-";
             }),
      column(rows, "% of peak", kRight,
             [](const Row& row) { return shown(row.peak_pct, "{:.1f}"); }),
      column(rows, "bound", kLeft, [](const Row& row) { return shown(row.bound); }),
      column(rows, "timed on", kLeft, [](const Row& row) { return shown(row.kernel); }),
  };
  return table;
}

}  // namespace

std::vector<Table> time_rankings(Rows rows) {
  struct Program {
    Groups<const Row*> products;
    double some_time = 0;
  };
  Groups<Program> devices;
  for (const Row& row : rows) {
    if (!row.calls) continue;
    Program& program = devices[shown(row.host) + ' ' + shown(row.device)];
    const Row*& chosen = program.products[case_key_of(row)];
    if (chosen == nullptr || is_closer_to_program(row, *chosen)) chosen = &row;
    program.some_time += total_ms(row);
  }
  std::vector<Table> tables;
  for (Program& program : devices.values()) {
    if (program.some_time > 0) tables.push_back(ranking_of(program.products.values()));
  }
  return tables;
}

}  // namespace gemmflops
