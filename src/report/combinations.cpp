#include <algorithm>
#include <functional>

#include "report/result_tables.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

std::string lead_in_words(const Row& best, const Row& next) {
  const double lead_pct = 100 * (best.gflops.value_or(0) / next.gflops.value_or(1) - 1);
  const bool unsure = lead_pct <= best.noise_pct.value_or(0) + next.noise_pct.value_or(0);
  return fmt::format(", {:.1f}% ahead of {}{}", lead_pct, shown(next.kernel),
                     unsure ? ", which is within the noise" : "");
}

}  // namespace

Text swept_plugin(const Row& row) {
  const std::string name = row.kernel.value_or("");
  if (!row.plugin_digest || !name.ends_with(']')) return std::nullopt;
  return name.substr(0, name.rfind('['));
}

std::vector<std::string> best_combinations(Rows rows) {
  Groups<std::vector<const Row*>> sweeps;
  for (const Row& row : rows) {
    if (const Text plugin = swept_plugin(row))
      sweeps[case_key_of(row) + shown(row.host) + ' ' + shown(row.device) + ' ' + *plugin]
          .push_back(&row);
  }
  const bool several_devices = varies(rows, &Row::device) || varies(rows, &Row::host);
  std::vector<std::string> lines;
  for (std::vector<const Row*>& sweep : sweeps.values()) {
    std::ranges::stable_sort(sweep, std::ranges::greater(), &Row::gflops);
    const Row& best = *sweep[0];
    if (sweep.size() < 2 || !best.gflops) continue;
    lines.push_back(one_line(fmt::format(
        "Best of {} combinations on {}{}: {}, {} GFLOPS{}.", sweep.size(), case_in_words(best),
        several_devices ? fmt::format(" ({}, device {})", shown(best.host), shown(best.device))
                        : "",
        shown(best.kernel), figure(best.gflops),
        sweep[1]->gflops ? lead_in_words(best, *sweep[1]) : "")));
  }
  return lines;
}

}  // namespace gemmflops
