#include "report/result_tables.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/values.hpp"
#include "report/scenarios.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

/// Less than this share of its products' time is no saving, however quiet the timing.
constexpr double kLeastGain = 0.02;

/// One size changed, in all the products that have it.
struct Change {
  const Row* first = nullptr;
  /// The time of the products that it changes.
  double before_ms = 0;
  double after_ms = 0;
  /// What they would take at their new size and their old speed.
  double pro_rata_ms = 0;
  double noise_ms = 0;
  std::size_t products = 0;
  bool disturbed = false;

  [[nodiscard]] double saved_ms() const { return before_ms - after_ms; }
  [[nodiscard]] bool trims() const { return first->resized_to < first->resized_from; }
  [[nodiscard]] double margin_ms() const { return std::max(noise_ms, kLeastGain * before_ms); }
  /// A smaller product must gain more than the work that it leaves out.
  [[nodiscard]] bool helps() const {
    return std::min(before_ms, pro_rata_ms) - after_ms > margin_ms();
  }
};

std::string place_and_key(const Row& row) {
  return shown(row.host) + ' ' + shown(row.device) + ' ' + key_of(row);
}

/// The resized rows with a time, by the key of the row that each replaces.
using Replacements = std::unordered_map<std::string, Groups<const Row*>>;

std::string change_key(const Row& row) {
  return fmt::format("{} {} {}", shown(row.resizes), shown(row.resized_from),
                     shown(row.resized_to));
}

Replacements replacements_in(Rows rows) {
  Replacements replacements;
  for (const Row& row : rows) {
    if (!row.replaces || !row.time_ms) continue;
    Row original = row;
    original.replaces.reset();
    try {
      const Problem shape = parse_shape(*row.replaces);
      original.m = shape.m;
      original.n = shape.n;
      original.k = shape.k;
    } catch (const BadInput&) {
      continue;
    }
    replacements[place_and_key(original) + row.scenario.value_or("")][change_key(row)] = &row;
  }
  return replacements;
}

std::vector<Change> changes_in(const Scenario& scenario, Replacements& replacements) {
  Groups<Change> changes;
  for (const Row* original : scenario.rows) {
    if (!original->time_ms) continue;
    for (const Row* row :
         replacements[place_and_key(*original) + original->scenario.value_or("")].values()) {
      Change& change = changes[change_key(*row)];
      const double before = total_ms(*original);
      change.first = row;
      change.before_ms += before;
      change.after_ms += real(original->calls.value_or(1)) * row->time_ms.value_or(0);
      change.pro_rata_ms += before * real(row->flop.value_or(1)) / real(original->flop.value_or(1));
      change.noise_ms +=
          before * std::hypot(original->noise_pct.value_or(0), row->noise_pct.value_or(0)) / 100;
      change.disturbed |= original->time_is_disturbed() || row->time_is_disturbed();
      ++change.products;
    }
  }
  return std::move(changes.values());
}

/// One padding and one trim for each size. Of those that are as good, the first measured stays.
std::vector<Change> best_of(const std::vector<Change>& changes) {
  Groups<Change> best;
  for (const Change& change : changes) {
    if (!change.helps()) continue;
    Change& kept = best[fmt::format("{} {} {}", shown(change.first->resizes),
                                    shown(change.first->resized_from), change.trims())];
    if (kept.first == nullptr || change.saved_ms() > kept.saved_ms() + change.margin_ms())
      kept = change;
  }
  std::ranges::stable_sort(best.values(), {}, [](const Change& change) {
    return std::pair(change.trims(), -change.saved_ms());
  });
  return std::move(best.values());
}

Table advice_for(const Scenario& scenario, const std::vector<Change>& measured) {
  const std::vector<Change> changes = best_of(measured);
  Table table;
  table.heading = {"Changes by the time that they save: " + scenario.in_words()};
  if (std::ranges::any_of(measured, &Change::disturbed))
    table.heading.emplace_back(
        "Other work disturbed some of these times, so measure again before you act.");
  if (changes.empty()) {
    table.heading.push_back(fmt::format("None of {} measured saves more than the noise.",
                                        counted(measured.size(), "nearby size")));
    return table;
  }
  table.case_columns = {column(changes, "change", kLeft, [](const Change& change) {
    return fmt::format("{} {} → {}{}", shown(change.first->resizes),
                       shown(change.first->resized_from), shown(change.first->resized_to),
                       change.trims() ? " (smaller)" : "");
  })};
  table.result_columns = {
      column(changes, "saves (ms)", kRight,
             [](const Change& change) { return figure(change.saved_ms()); }),
      column(changes, "of the step", kRight,
             [&](const Change& change) {
               return fmt::format("{:.1f}%", 100 * change.saved_ms() / scenario.total_ms());
             }),
      column(changes, "products", kRight,
             [](const Change& change) { return std::to_string(change.products); }),
      column(changes, "their speed", kRight,
             [](const Change& change) {
               return fmt::format("{:.2f}×", change.before_ms / change.after_ms);
             }),
  };
  table.closing = {
      "Each was measured alone, so the savings need not add up. The step is these products alone."};
  return table;
}

}  // namespace

std::vector<Table> advice_tables(Rows rows) {
  Replacements replacements = replacements_in(rows);
  std::vector<Table> tables;
  if (replacements.empty()) return tables;
  for (const Scenario& scenario :
       scenarios_of(rows, [](const Row& row) { return !row.replaces; })) {
    if (const std::vector<Change> changes = changes_in(scenario, replacements); !changes.empty())
      tables.push_back(advice_for(scenario, changes));
  }
  return tables;
}

}  // namespace gemmflops
