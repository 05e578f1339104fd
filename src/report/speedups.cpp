#include <cmath>

#include "report/result_tables.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

/// Fewer can be taken in at a glance.
constexpr std::size_t kLeastCases = 20;
constexpr double kClearLoss = 0.95;

struct Standing {
  std::string kernel;
  std::string baseline;
  std::string dtype;
  std::vector<double> speedups;

  [[nodiscard]] double mean() const {
    double sum = 0;
    for (const double speedup : speedups) sum += std::log(speedup);
    return std::exp(sum / real(std::ssize(speedups)));
  }
  [[nodiscard]] double losses_pct() const {
    const auto losses =
        std::ranges::count_if(speedups, [](double one) { return one < kClearLoss; });
    return 100 * real(losses) / real(std::ssize(speedups));
  }
};

}  // namespace

std::optional<Table> speedup_summary(Rows rows) {
  Groups<Groups<Standing>> kernels;
  for (const Row& row : rows) {
    if (row.speedup.value_or(0) <= 0 || row.kernel == row.baseline) continue;
    for (const std::string& dtype : {std::string("all"), shown(row.dtype)}) {
      Standing& standing = kernels[shown(row.kernel) + ' ' + shown(row.baseline)][dtype];
      if (standing.speedups.empty()) standing = {shown(row.kernel), shown(row.baseline), dtype, {}};
      standing.speedups.push_back(row.speedup.value_or(0));
    }
  }
  std::vector<Standing> lines;
  for (Groups<Standing>& kernel : kernels.values()) {
    const std::vector<Standing>& all = kernel.values();
    if (all[0].speedups.size() < kLeastCases) continue;
    lines.insert(lines.end(), all.begin() + (all.size() == 2 ? 1 : 0), all.end());
  }
  if (lines.empty()) return std::nullopt;

  Table table;
  table.heading = {"Speedups, over the cases that both kernels ran"};
  const auto ratio = [](double value) { return fmt::format("{:.3f}", value); };
  table.result_columns = {
      column(lines, "kernel", kLeft, [](auto& line) { return line.kernel; }),
      column(lines, "over", kLeft, [](auto& line) { return line.baseline; }),
      column(lines, "dtype", kLeft, [](auto& line) { return line.dtype; }),
      column(lines, "cases", kRight,
             [](auto& line) { return std::to_string(line.speedups.size()); }),
      column(lines, "geometric mean", kRight, [&](auto& line) { return ratio(line.mean()); }),
      column(lines, fmt::format("under {}", kClearLoss), kRight,
             [](auto& line) { return fmt::format("{:.1f}%", line.losses_pct()); }),
      column(lines, "worst", kRight,
             [&](auto& line) { return ratio(std::ranges::min(line.speedups)); })};
  return table;
}

}  // namespace gemmflops
