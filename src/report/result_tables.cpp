#include "report/result_tables.hpp"

#include <algorithm>
#include <map>

#include "util/groups.hpp"

namespace gemmflops {
namespace {

std::string describe_device(const Row& row) {
  const bool cpu = row.device == "cpu";
  std::string line = cpu ? "CPU" : "GPU " + shown(row.device);
  if (!row.device_name) return line;
  line += fmt::format(": {}, {} {}{}", shown(row.device_name), shown(row.processors),
                      cpu ? "thread" : "SM", row.processors == 1 ? "" : "s");
  if (row.driver) line += ", driver " + shown(row.driver);
  if (row.cuda) line += ", CUDA " + shown(row.cuda);
  if (row.blas) line += ", " + shown(row.blas);
  return line;
}

std::string describe_flop(Rows rows) {
  const Row& row = rows[0];
  const bool batched = varies(rows, &Row::batch) || row.batch != 1;
  std::string line = batched ? "FLOP = 2·m·n·k·batch" : "FLOP = 2·m·n·k";
  if (shape_varies(rows) || varies(rows, &Row::batch) || !row.flop) return line;
  return fmt::format("{} = 2·{}·{}·{}{} = {}", line, shown(row.m), shown(row.n), shown(row.k),
                     batched ? "·" + shown(row.batch) : "", fmt::group_digits(*row.flop));
}

/// A cluster's rows would give a line for each card.
template <class Describe>
void add_distinct_lines(Rows rows, std::vector<std::string>& heading, const Describe& describe) {
  constexpr std::size_t kMost = 16;
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    if (const Text line = describe(row); line && lines.size() <= kMost) add_once(lines, *line);
  }
  if (lines.size() > kMost) lines.back() = "...";
  heading.insert(heading.end(), lines.begin(), lines.end());
}

void add_heading(Rows rows, const std::vector<std::string>& remarks, Table& table) {
  add_distinct_lines(rows, table.heading, describe_device);
  for (const std::string& remark : remarks) table.heading.push_back(one_line(remark));
  table.heading.push_back(add_case_columns(rows, table));
  table.heading.push_back(describe_flop(rows));
  add_distinct_lines(rows, table.heading, [](const Row& row) -> Text {
    if (!row.peak_gflops) return std::nullopt;
    return fmt::format("{} peak = {} GFLOPS: {}", shown(row.math), figure(row.peak_gflops),
                       shown(row.peak_basis));
  });
  add_distinct_lines(rows, table.heading, [](const Row& row) {
    return row.environment ? Text("Measured with " + shown(row.environment)) : std::nullopt;
  });
}

Column figure_column(Rows rows, const char* title, Real Row::* member) {
  return column(rows, title, kRight, [&](const Row& row) { return figure(row.*member); });
}

void add_speedup_column(Rows rows, Table& table) {
  std::vector<std::string> baselines;
  for (const Row& row : rows) {
    if (row.baseline) add_once(baselines, shown(row.baseline));
  }
  if (baselines.empty()) return;
  const bool one = baselines.size() == 1;
  table.result_columns.push_back(
      column(rows, "vs " + (one ? baselines[0] : "baseline"), kRight, [&](const Row& row) {
        if (!row.speedup) return std::string("-");
        return fmt::format("{:.{}f}×{}", *row.speedup, *row.speedup < 0.095 ? 3 : 2,
                           one ? "" : " " + shown(row.baseline));
      }));
}

void add_transfer_columns(Rows rows, Table& table) {
  if (std::ranges::none_of(rows, [](const Row& row) { return row.transfer_ms.has_value(); }))
    return;
  table.heading.emplace_back(
      "End to end: GFLOPS with the inputs copied to the card and C back, through pinned memory");
  table.result_columns.push_back(figure_column(rows, "copies (ms)", &Row::transfer_ms));
  table.result_columns.push_back(column(rows, "end to end", kRight, [](const Row& row) {
    if (!row.gflops || !row.time_ms) return std::string("-");
    if (!row.transfer_ms) return row.device == "cpu" ? figure(row.gflops) : "-";
    return figure(*row.gflops * *row.time_ms / (*row.time_ms + *row.transfer_ms));
  }));
}

void add_footnotes(Rows rows, Table& table) {
  std::map<std::string, std::size_t> numbers;
  Column marks = column(rows, "", kLeft, [&](const Row& row) {
    Text remark = row.reason ? row.reason : row.notes;
    if (row.ok() && row.checked_pct && *row.checked_pct < 100) {
      append_item(remark,
                  fmt::format("{:.2g}% of the elements were compared; --verify full takes all",
                              std::min(*row.checked_pct, 99.0)));
    }
    if (!remark) return std::string();
    const auto [entry, added] = numbers.try_emplace(*remark, numbers.size() + 1);
    const std::string mark = fmt::format("[{}]", entry->second);
    if (added) table.closing.push_back(mark + " " + shown(remark));
    return mark;
  });
  if (!numbers.empty()) table.result_columns.push_back(std::move(marks));
}

void add_busy_warnings(Rows rows, Table& table) {
  const auto worst = [&](Real Row::* share) { return std::ranges::max(rows, {}, share).*share; };
  if (const auto count = std::ranges::count_if(rows, &Row::time_is_disturbed); count > 0) {
    table.closing.push_back(fmt::format(
        "The device was busy: other work disturbed {1}, for up to {0}% of the time. Measure again "
        "when it is idle.",
        shown(worst(&Row::busy_pct), "{:.0f}"), counted(static_cast<std::size_t>(count), "row")));
  }
  if (std::ranges::any_of(rows, &Row::peak_is_disturbed)) {
    table.closing.push_back(
        fmt::format("Other work disturbed the CPU for {}% of the time in which its peak was "
                    "measured, so the peak may be too low; --peak sets it.",
                    shown(worst(&Row::peak_busy_pct), "{:.0f}")));
  }
}

Table speed_table(Rows rows, const std::vector<std::string>& remarks) {
  Table table;
  add_heading(rows, remarks, table);
  table.result_columns = {
      kernel_column(rows),
      column(rows, "time (ms)", kRight,
             [](const Row& row) { return row.time_ms ? figure(row.time_ms) : shown(row.status); }),
      figure_column(rows, "GFLOPS", &Row::gflops),
      column_of(rows, "% of peak", kRight, &Row::peak_pct, "{:.1f}"),
  };
  add_transfer_columns(rows, table);
  add_speedup_column(rows, table);
  table.result_columns.push_back(column(rows, "error", kRight, [](const Row& row) {
    return row.rel_error == 0 ? "0" : shown(row.rel_error, "{:.1e}");
  }));
  add_footnotes(rows, table);
  add_busy_warnings(rows, table);
  return table;
}

Table sustained_table(Rows rows) {
  Table table;
  table.heading = {"Under sustained load, once it had settled:"};
  add_case_columns(rows, table);
  table.result_columns = {
      kernel_column(rows),
      figure_column(rows, "GFLOPS", &Row::gflops),
      figure_column(rows, "slowest second", &Row::worst_gflops),
      column_of(rows, "MHz", kRight, &Row::clock_mhz, "{:.0f}"),
      column_of(rows, "watts", kRight, &Row::power_w, "{:.0f}"),
      figure_column(rows, "GFLOPS/W", &Row::gflops_per_w),
      column_of(rows, "°C", kRight, &Row::temperature_c, "{:.0f}"),
      column_of(rows, "throttle", kLeft, &Row::throttle),
  };
  return table;
}

/// The fastest row for each value of `key`, slowest first.
template <class Key>
std::vector<const Row*> best_rows(Rows rows, const Key& key) {
  Groups<const Row*> groups;
  for (const Row& row : rows) {
    if (!row.ok() || !row.gflops) continue;
    const Row*& best = groups[key(row)];
    if (best == nullptr || row.gflops > best->gflops) best = &row;
  }
  std::ranges::stable_sort(groups.values(), {}, &Row::gflops);
  return std::move(groups.values());
}

/// A single case is explained, and a sweep ends with its best rows.
std::vector<std::string> conclusions(Rows rows) {
  const std::string first_case = case_key_of(rows[0]);
  std::vector<std::string> lines = best_combinations(rows);
  if (std::ranges::all_of(rows, [&](const Row& row) { return case_key_of(row) == first_case; })) {
    // Whoever runs a plugin wants to know about that, however fast the library is.
    std::vector<Row> plugins;
    std::ranges::copy_if(rows, std::back_inserter(plugins),
                         [](const Row& row) { return row.plugin_digest && row.gflops; });
    const auto best = best_rows(plugins.empty() ? rows : Rows(plugins), [](const Row& row) {
      if (row.plugin_digest)
        return shown(row.device_name) + swept_plugin(row).value_or(shown(row.kernel));
      // An emulation is held against another peak, and would answer another question.
      return row.math == row.dtype ? shown(row.device_name) : "";
    });
    for (const Row* row : best) {
      if (row->math != row->dtype && best.size() > 1) continue;
      for (const std::string& line : explain_gap(*row)) {
        lines.push_back((varies(rows, &Row::device_name) ? shown(row->device_name) + ": " : "") +
                        line);
      }
      std::ranges::move(explain_launch(*row), std::back_inserter(lines));
    }
    return lines;
  }
  for (const Row* row : best_rows(rows, [](const Row& entry) { return shown(entry.math); })) {
    lines.push_back(one_line(
        fmt::format("Best {}: {} GFLOPS{}, by {} on {}", shown(row->math), figure(row->gflops),
                    row->peak_pct ? shown(row->peak_pct, " ({:.1f}% of peak)") : "",
                    shown(row->kernel), case_in_words(*row))));
  }
  return lines;
}

}  // namespace

TablesApart tables_apart(Rows rows, const std::vector<std::string>& remarks) {
  if (rows.empty()) return {};
  TablesApart tables{{speed_table(rows, remarks)}, time_rankings(rows), {}};
  std::vector<Row> sustained;
  std::ranges::copy_if(rows, std::back_inserter(sustained),
                       [](const Row& row) { return row.ok() && row.sustain_s; });
  if (!sustained.empty()) tables.of_rows.push_back(sustained_table(sustained));
  if (std::optional<Table> summary = speedup_summary(rows))
    tables.of_rows.push_back(std::move(*summary));
  std::ranges::move(advice_tables(rows), std::back_inserter(tables.of_program));
  if (std::vector<std::string> lines = conclusions(rows); !lines.empty()) {
    tables.closing.emplace_back().heading = std::move(lines);
  }
  return tables;
}

std::vector<Table> result_tables(Rows rows, const std::vector<std::string>& remarks) {
  TablesApart tables = tables_apart(rows, remarks);
  std::ranges::move(tables.of_program, std::back_inserter(tables.of_rows));
  std::ranges::move(tables.closing, std::back_inserter(tables.of_rows));
  return std::move(tables.of_rows);
}

}  // namespace gemmflops
