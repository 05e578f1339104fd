#include "report/scenarios.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "util/groups.hpp"

namespace gemmflops {
namespace {

/// A program gets cuBLAS's first choice, so that stands for it where it ran; else the fastest.
bool is_closer_to_program(const Row& row, const Row& other) {
  const auto closeness = [](const Row& entry) {
    return std::tuple(entry.time_ms.has_value(), entry.kernel == kCublasKernel,
                      entry.kernel == entry.baseline, -entry.time_ms.value_or(0));
  };
  return closeness(row) > closeness(other);
}

struct Members {
  std::string name;
  Groups<const Row*> cases;
};

}  // namespace

double total_ms(const Row& row) { return real(row.calls.value_or(1)) * row.time_ms.value_or(0); }

double Scenario::total_ms() const {
  double total = 0;
  for (const Row* row : rows) total += gemmflops::total_ms(*row);
  return total;
}

std::size_t Scenario::untimed() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(rows, [](const Row* row) { return !row->time_ms; }));
}

std::string Scenario::in_words() const {
  std::vector<std::string> words = settings;
  words.push_back("on " + shown(rows.at(0)->device_name));
  return one_line(fmt::to_string(fmt::join(words, ", ")));
}

std::vector<Scenario> scenarios_of(Rows rows, bool (*takes_part)(const Row&)) {
  Groups<Members> groups;
  for (const Row& row : rows) {
    if (!takes_part(row)) continue;
    const std::string names = row.scenario.value_or("");
    for (const std::string_view name : split(names, ';')) {
      Members& members = groups[fmt::format("{} {} {}", shown(row.host), shown(row.device), name)];
      members.name = name;
      const Row*& chosen = members.cases[case_key_of(row)];
      if (chosen == nullptr || is_closer_to_program(row, *chosen)) chosen = &row;
    }
  }
  // Two that differ only in what applies to none of their cases, as scales to bf16, are one.
  std::vector<Scenario> scenarios;
  std::map<std::vector<const Row*>, std::size_t> positions;
  for (Members& members : groups.values()) {
    const std::vector<std::string_view> settings = split(members.name, ',');
    const auto [entry, added] = positions.try_emplace(members.cases.values(), scenarios.size());
    if (added) scenarios.push_back({{settings.begin(), settings.end()}, entry->first});
    std::erase_if(scenarios[entry->second].settings, [&](const std::string& setting) {
      return setting.empty() || std::ranges::count(settings, setting) == 0;
    });
  }
  std::erase_if(scenarios, [](const Scenario& scenario) { return scenario.total_ms() <= 0; });
  return scenarios;
}

std::vector<Scenario> ranked_scenarios(Rows rows) {
  return scenarios_of(rows, [](const Row& row) { return row.calls.has_value(); });
}

}  // namespace gemmflops
