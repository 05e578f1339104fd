#include <algorithm>

#include "report/chart/chart.hpp"
#include "report/chart/drawing.hpp"
#include "report/scenarios.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

constexpr std::size_t kMostBars = 12;
constexpr std::size_t kMostScenarios = 8;

struct Share {
  std::string name;
  double ms = 0;
};

/// Longest first. A product without a label goes by its shape, and the least share one bar.
std::vector<Share> shares_of(const Scenario& scenario) {
  Groups<Share> groups;
  for (const Row* row : scenario.rows) {
    if (!row->time_ms) continue;
    const std::string name = row->label.value_or(shape_in_words(*row));
    groups[name].name = name;
    groups[name].ms += total_ms(*row);
  }
  std::vector<Share> shares = std::move(groups.values());
  std::ranges::stable_sort(shares, std::greater(), &Share::ms);
  if (shares.size() <= kMostBars) return shares;
  Share rest{counted(shares.size() - kMostBars + 1, "other")};
  for (; shares.size() >= kMostBars; shares.pop_back()) rest.ms += shares.back().ms;
  shares.push_back(rest);
  return shares;
}

void draw_scenario(Drawing& drawing, const Scenario& scenario, std::size_t colour) {
  const double total = scenario.total_ms();
  const std::size_t untimed = scenario.untimed();
  drawing.take(8);
  drawing.paragraph(
      fmt::format("{}: {} ms{}", scenario.in_words(), figure(total),
                  untimed > 0 ? ", without " + counted(untimed, "untimed product") : ""),
      Anchor::kStart);
  const std::vector<Share> shares = shares_of(scenario);
  const double longest = std::ranges::max(shares, {}, &Share::ms).ms;
  for (const Share& share : shares) {
    const std::string figures =
        fmt::format("{:.1f}%, {} ms", 100 * share.ms / total, figure(share.ms));
    drawing.bar({share.name, colour, share.ms / longest, figures, share.name + ": " + figures});
  }
  drawing.take(8);
}

}  // namespace

std::string share_chart(Rows rows, Screen screen) {
  const std::vector<Scenario> scenarios = ranked_scenarios(rows);
  if (scenarios.empty()) return {};
  constexpr const char* kTitle = "Shares of the time";
  Drawing drawing(screen);
  drawing.heading(kTitle);
  for (std::size_t i = 0; i < std::min(scenarios.size(), kMostScenarios); ++i)
    draw_scenario(drawing, scenarios[i], i);
  if (scenarios.size() > kMostScenarios) {
    drawing.paragraph(
        "The tables have " + counted(scenarios.size() - kMostScenarios, "more scenario") + '.',
        Anchor::kStart, "faint");
  }
  return drawing.svg(kTitle);
}

}  // namespace gemmflops
