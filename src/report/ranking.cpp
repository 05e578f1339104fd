#include "report/result_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "report/scenarios.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

/// How near the row comes to the limit that binds it, as a fraction.
Real share_of_limit(const Row& row) {
  const auto ratio = [](const Real& part, const Real& whole) {
    return part && whole && *whole > 0 ? Real(*part / *whole) : std::nullopt;
  };
  if (row.bound == "memory") return ratio(row.gbytes_per_s, row.peak_gbytes_per_s);
  if (row.bound == "launch") return ratio(row.launch_floor_ms, row.time_ms);
  return ratio(row.peak_pct, 100);
}

double saving_ms(const Row& row) {
  return total_ms(row) * std::max(0.0, 1 - share_of_limit(row).value_or(1));
}

/// The shape, and what else tells a row from the others. An empty label needs no column.
std::vector<Column> product_columns(const std::vector<Row>& rows) {
  std::vector<const Axis*> telling;
  for (const Axis& axis : axes()) {
    if ((axis.role == Axis::kKind || axis.role == Axis::kDetail) && varies(rows, axis))
      telling.push_back(&axis);
  }
  std::vector<Column> columns;
  if (std::ranges::any_of(rows, [](const Row& row) { return row.label.has_value(); }))
    columns.push_back(column_of(rows, "label", kLeft, &Row::label));
  columns.push_back(column(rows, "m×n×k", kLeft, [&](const Row& row) {
    std::string words = shape_in_words(row);
    for (const Axis* axis : telling) {
      if (axis->role == Axis::kKind || !axis->has_default_in(row))
        words += axis->in_words(row, axis->takes == Axis::kChoices ? " {}" : " {name} {}");
    }
    return words;
  }));
  return columns;
}

/// The kernel that most rows were timed on goes unmarked.
void add_kernels(const std::vector<Row>& rows, Table& table) {
  std::map<std::string, std::size_t> counts;
  for (const Row& row : rows) counts[shown(row.kernel)] += row.time_ms ? 1U : 0U;
  const std::string usual =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  table.heading.back() += ", timed on " + usual;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].time_ms || shown(rows[i].kernel) == usual) continue;
    add_once(others, shown(rows[i].kernel));
    table.result_columns.at(1).cells[i].insert(0, "*");
  }
  if (!others.empty())
    table.closing.push_back(fmt::format("* timed on {}", fmt::join(others, " or ")));
}

Table ranking_of(const Scenario& scenario) {
  std::vector<Row> rows;
  rows.reserve(scenario.rows.size());
  for (const Row* row : scenario.rows) rows.push_back(*row);
  std::ranges::stable_sort(rows, std::greater(), total_ms);
  const double total = scenario.total_ms();
  double saving = 0;
  for (const Row& row : rows) saving += saving_ms(row);

  Table table;
  table.heading = {"By share of the time: " + scenario.in_words(),
                   fmt::format("All calls together take {} ms", figure(total))};
  table.case_columns = product_columns(rows);
  table.clips_cases = true;
  table.result_columns = {
      column_of(rows, "calls", kRight, &Row::calls),
      column(
          rows, "ms", kRight,
          [](const Row& row) { return row.time_ms ? figure(total_ms(row)) : shown(row.status); }),
      column(rows, "share", kRight,
             [&](const Row& row) {
               return row.time_ms ? fmt::format("{:.1f}%", 100 * total_ms(row) / total) : "-";
             }),
      column(rows, "of its limit", kRight,
             [](const Row& row) {
               const Real share = share_of_limit(row);
               return share ? fmt::format("{:.0f}% {:7}", 100 * *share, row.bound.value_or("peak"))
                            : "-";
             }),
      column(rows, "to save", kRight,
             [](const Row& row) { return share_of_limit(row) ? figure(saving_ms(row)) : "-"; }),
  };
  add_kernels(rows, table);
  table.closing.push_back(fmt::format("At their limits they would save {} ms, or {:.0f}%.",
                                      figure(saving), 100 * saving / total));
  const auto loops_over_experts = [](const Row& row) {
    return row.time_ms && row.experts > 1 && row.kernel == "cublas";
  };
  if (std::ranges::any_of(rows, loops_over_experts)) {
    table.closing.emplace_back(
        "cublas makes a call for each expert. A framework's grouped kernel is faster, as tuned is: "
        "--kernel tuned ranks by that.");
  }
  if (const std::size_t untimed = scenario.untimed(); untimed > 0)
    table.closing.push_back(
        fmt::format("The total lacks {}.", counted(untimed, "untimed product")));
  return table;
}

/// The values of those settings that not all of them have: "fp8 row".
std::string title_among(const Scenario& scenario, std::span<const Scenario* const> all) {
  std::vector<std::string> words;
  for (const std::string& setting : scenario.settings) {
    const auto has_it = [&](const Scenario* other) {
      return std::ranges::count(other->settings, setting) > 0;
    };
    if (std::ranges::all_of(all, has_it)) continue;
    const std::string value = setting.substr(setting.find(' ') + 1);
    words.push_back(to_number<double>(value) ? setting : value);
  }
  return words.empty() ? "as given"
                       : fmt::format("{:.24}", one_line(fmt::to_string(fmt::join(words, " "))));
}

/// `all` do the same work, and `shown_here` are some of them.
Table side_by_side(std::span<const Scenario* const> all,
                   std::span<const Scenario* const> shown_here) {
  struct Product {
    std::string name;
    std::map<const Scenario*, Real> ms;
  };
  Groups<Product> products;
  for (const Scenario* scenario : shown_here) {
    for (const Row* row : scenario->rows) {
      const std::string name = (row->label ? *row->label + " " : "") + shape_in_words(*row);
      Product& product = products[name];
      product.name = name;
      Real& ms = product.ms[scenario];
      if (row->time_ms) ms = ms.value_or(0) + total_ms(*row);
    }
  }
  Scenario common = *all[0];
  for (const Scenario* other : all) {
    std::erase_if(common.settings, [&](const std::string& setting) {
      return std::ranges::count(other->settings, setting) == 0;
    });
  }

  Table table;
  table.heading = {"Side by side, in ms: " + common.in_words()};
  table.clips_cases = true;
  table.case_columns = {
      column(products.values(), "product", kLeft, [](const Product& entry) { return entry.name; })};
  table.case_columns[0].cells.emplace_back("all");
  table.case_columns[0].cells.push_back("speed vs " + title_among(*all[0], all));
  for (const Scenario* scenario : shown_here) {
    Column& times = table.result_columns.emplace_back(
        column(products.values(), title_among(*scenario, all), kRight, [&](const Product& entry) {
          return figure(entry.ms.contains(scenario) ? entry.ms.at(scenario) : std::nullopt);
        }));
    const bool whole = scenario->untimed() == 0;
    times.cells.push_back(whole ? figure(scenario->total_ms()) : "-");
    times.cells.push_back(whole && all[0]->untimed() == 0
                              ? fmt::format("{:.2f}×", all[0]->total_ms() / scenario->total_ms())
                              : "-");
  }
  return table;
}

/// Scenarios are alternatives if they do the same FLOP on the same device.
void add_comparisons(const std::vector<Scenario>& scenarios, std::vector<Table>& tables) {
  constexpr std::size_t kMostColumns = 4;
  Groups<std::vector<const Scenario*>> groups;
  for (const Scenario& scenario : scenarios) {
    double flop = 0;
    for (const Row* row : scenario.rows)
      flop += real(row->calls.value_or(0)) * real(row->flop.value_or(0));
    const Row& first = *scenario.rows[0];
    groups[fmt::format("{} {} {:.9g}", shown(first.host), shown(first.device), flop)].push_back(
        &scenario);
  }
  for (const std::span<const Scenario* const> all : groups.values()) {
    for (std::size_t i = 0; i < all.size() && all.size() > 1; i += kMostColumns)
      tables.push_back(side_by_side(all, all.subspan(i, std::min(kMostColumns, all.size() - i))));
  }
}

}  // namespace

std::vector<Table> time_rankings(Rows rows) {
  const std::vector<Scenario> scenarios = ranked_scenarios(rows);
  std::vector<Table> tables;
  std::ranges::transform(scenarios, std::back_inserter(tables), ranking_of);
  add_comparisons(scenarios, tables);
  if (!tables.empty() && !scenarios[0].rows[0]->sustain_s) {
    tables.back().closing.emplace_back(
        "These are the times of bursts. On a GPU, unbroken training runs about 10% slower: see "
        "--sustain.");
  }
  return tables;
}

}  // namespace gemmflops
