#include "analyze/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cmd/commands.hpp"
#include "core/values.hpp"
#include "report/row_columns.hpp"
#include "report/table.hpp"

namespace gemmflops {
namespace {

std::string name_of(Change change) {
  return std::string(kChangeNames.at(static_cast<std::size_t>(change)));
}

Text detail_of(const RowChange& pair) {
  if (pair.change == Change::kBroken)
    return shown(pair.after.row->status) + ": " + shown(pair.after.row->reason);
  if (pair.change == Change::kLessAccurate) {
    return fmt::format("the error rose from {} to {}", shown(pair.before.rel_error, "{:.1e}"),
                       shown(pair.after.rel_error, "{:.1e}"));
  }
  if (pair.change == Change::kMissing)
    return pair.after.row == nullptr ? "the new file has no such row" : "the new row has no time";
  if (pair.change == Change::kDisturbed) {
    const char* run = !pair.before.disturbed ? "the new run"
                      : pair.after.disturbed ? "both runs"
                                             : "the old run";
    return fmt::format("the device was busy with other work in {}; measure again", run);
  }
  if (pair.change != Change::kSlower && pair.change != Change::kNoisy) return std::nullopt;
  return fmt::format("{} ms, and now {} ms", figure(pair.before.time_ms),
                     figure(pair.after.time_ms));
}

std::string as_json(const Changes& changes, bool strict, bool passed) {
  Json setup = Json::array();
  for (const SetupChange& change : changes.setup) {
    setup.push_back({{"field", change.field}, {"old", change.before}, {"new", change.after}});
  }
  std::string text = fmt::format(R"({{"passed":{},"setup":{},"rows":[)", passed, json_text(setup));
  for (const RowChange& pair : changes.rows) {
    Json row = asked_json(pair.asked());
    row["host"] = or_null(pair.asked().host);
    row["device"] = or_null(pair.asked().device);
    row["verdict"] = name_of(pair.change);
    row["fails"] = pair.fails(strict);
    row["old_time_ms"] = or_null(pair.before.time_ms);
    row["new_time_ms"] = or_null(pair.after.time_ms);
    row["speedup"] = or_null(rounded(pair.speedup, 5));
    row["noise_pct"] = or_null(rounded(pair.noise_pct, 4));
    row["detail"] = or_null(detail_of(pair));
    row["plugin_flags"] = or_null(pair.asked().plugin_flags);
    for (const auto& [name, side] :
         {std::pair{"old_plugin_digest", pair.before.row}, {"new_plugin_digest", pair.after.row}})
      row[name] = side == nullptr ? Json() : or_null(side->plugin_digest);
    text += (&pair == changes.rows.data() ? "\n" : ",\n") + json_text(row);
  }
  return text + "\n]}\n";
}

std::string as_text(const Changes& changes, bool strict, bool passed, double tolerance_pct) {
  Table table;
  for (const SetupChange& change : changes.setup) {
    table.heading.push_back(
        one_line(fmt::format("{} differs: {} → {}", change.field, change.before, change.after)));
  }
  if (changes.setup.empty()) table.heading.emplace_back("The set-ups are the same");
  std::vector<Row> asked;
  std::array<std::size_t, kChangeNames.size()> counts{};
  for (const RowChange& pair : changes.rows) {
    const Row& row = asked.emplace_back(pair.asked());
    ++counts.at(static_cast<std::size_t>(pair.change));
    if (!pair.fails(strict) && pair.change != Change::kDisturbed) continue;
    table.closing.push_back(one_line(fmt::format(
        "{}: {} on {} ({}, device {}): {}", name_of(pair.change), shown(row.kernel),
        case_in_words(row), shown(row.host), shown(row.device), shown(detail_of(pair)))));
  }
  table.heading.push_back(add_case_columns(asked, table));
  const auto time_of = [](const Repeats& side) {
    return side.row == nullptr ? "-"
           : side.time_ms      ? figure(side.time_ms)
                               : shown(side.row->status);
  };
  table.result_columns = {
      kernel_column(asked),
      column(changes.rows, "old (ms)", kRight,
             [&](const RowChange& pair) { return time_of(pair.before); }),
      column(changes.rows, "new (ms)", kRight,
             [&](const RowChange& pair) { return time_of(pair.after); }),
      column_of(changes.rows, "speed", kRight, &RowChange::speedup, "{:.3f}×"),
      column_of(changes.rows, "noise", kRight, &RowChange::noise_pct, "{:.1f}%"),
      column(changes.rows, "verdict", kLeft,
             [](const RowChange& pair) {
               return pair.change == Change::kNoisy ? "too noisy to say" : name_of(pair.change);
             }),
  };
  std::vector<std::string> tally;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts.at(i) > 0) tally.push_back(fmt::format("{} {}", counts.at(i), kChangeNames.at(i)));
  }
  table.closing.push_back(fmt::format("{} at a tolerance of {}%: {}", passed ? "Passed" : "Failed",
                                      tolerance_pct, fmt::join(tally, ", ")));
  return table_as_text(table);
}

}  // namespace

int compare_command(const CompareFlags& flags, Console& console) {
  if (flags.files.size() != 2)
    throw BadInput("compare takes two result files: gemmflops compare OLD NEW");
  const double tolerance_pct = parse_flag("tolerance", flags.tolerance, parse_percent);
  const FileReading old_file = read_and_warn(flags.files[0], console);
  if (old_file.cut_off)
    throw BadInput(flags.files[0] +
                   " may lack rows that are now slower; mend it with gemmflops report");
  const std::vector<Row>& before = old_file.rows;
  const std::vector<Row> after = read_and_warn(flags.files[1], console).rows;
  if (std::ranges::none_of(before, &Row::ok))
    throw BadInput(flags.files[0] + " has no ok row to compare with");

  const Changes changes = compare_rows(before, after, tolerance_pct);
  const bool passed = std::ranges::none_of(
      changes.rows, [&](const RowChange& pair) { return pair.fails(flags.strict); });
  console.result(flags.json ? as_json(changes, flags.strict, passed)
                            : as_text(changes, flags.strict, passed, tolerance_pct));
  return passed ? kExitOk : kExitVerdictFailed;
}

}  // namespace gemmflops
