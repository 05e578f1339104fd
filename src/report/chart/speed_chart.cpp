#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/chart/chart.hpp"
#include "report/chart/drawing.hpp"

namespace gemmflops {
namespace {

constexpr double kPlotHeight = 300;
constexpr double kPlotWidth = Drawing::kRightEdge - Drawing::kLeftEdge;

double speed_of(const Row* row) { return row->gflops.value_or(0); }

/// The peaks of a panel's rows, each with the arithmetics that have it.
std::map<double, std::vector<std::string>> peaks_of(const Panel& panel) {
  // A measured peak differs a little from run to run.
  std::map<std::pair<std::string, std::string>, double> highest;
  for (const auto& points : panel.points) {
    for (const auto& [position, row] : points) {
      if (row->peak_gflops <= 0) continue;
      double& peak = highest[{shown(row->math), shown(row->device_name)}];
      peak = std::max(peak, row->peak_gflops.value_or(0));
    }
  }
  std::map<double, std::vector<std::string>> peaks;
  for (const auto& [names, peak] : highest) add_once(peaks[peak], names.first);
  return peaks;
}

/// From 0 to a round number above every point and peak.
struct Scale {
  explicit Scale(const Panel& panel) {
    const auto peaks = peaks_of(panel);
    double most = peaks.empty() ? 1e-9 : peaks.rbegin()->first;
    for (const auto& points : panel.points) {
      for (const auto& point : points) most = std::max(most, speed_of(point.second));
    }
    most = std::min(most * 1.04, 1e300);
    const double power = std::pow(10, std::floor(std::log10(most / 8)));
    for (const double factor : {10, 5, 2}) {
      if (most / (factor * power) <= 8) step = factor * power;
    }
    steps = static_cast<int>(std::ceil(most / step));
  }

  [[nodiscard]] double share(double gflops) const { return gflops / (step * steps); }
  [[nodiscard]] std::string label(int index) const {
    return step * index >= 1000 ? figure(step * index) : fmt::format("{:g}", step * index);
  }

  double step = 1;
  int steps = 1;
};

void draw_bars(Drawing& drawing, const Panel& panel, const std::vector<Series>& series) {
  constexpr double kBarStart = 250;
  constexpr double kBarRoom = Drawing::kWidth - kBarStart - 170;
  const Scale scale(panel);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (panel.points[i].empty()) continue;
    const Row& row = *panel.points[i].begin()->second;
    const double y = drawing.take(28);
    const double length = kBarRoom * scale.share(speed_of(&row));
    drawing.text({kBarStart - 8, y + 18}, fmt::format("{:.38}", series[i].name), "end");
    drawing.bar(i, {kBarStart, y + 4}, {std::max(length, 1.0), 20}, row);
    const double peak = kBarRoom * scale.share(row.peak_gflops.value_or(0));
    if (peak > 0) drawing.line({{kBarStart + peak, y}, {kBarStart + peak, y + 28}}, "peak");
    constexpr double kWordsWidth = 160;
    const double words = length + kWordsWidth > peak ? std::max(length, peak) : length;
    drawing.text(
        {kBarStart + words + 6, y + 18},
        figure(row.gflops) + (row.peak_pct ? shown(row.peak_pct, " ({:.1f}% of peak)") : ""),
        "halo");
  }
  drawing.text({kBarStart, drawing.take(30) + 18},
               "GFLOPS at " + panel.ticks[0] + "; the dashed line is the peak", "faint");
}

class Plot {
 public:
  Plot(Drawing& drawing, const Panel& panel)
      : drawing_(drawing),
        panel_(panel),
        scale_(panel),
        top_(drawing.take(kPlotHeight + 26) + 26) {}

  void draw() {
    drawing_.text({Drawing::kLeftEdge - 8, top_ - 12}, "GFLOPS", "end faint");
    drawing_.text({Drawing::kLeftEdge + kPlotWidth / 2, top_ - 10}, panel_.title, "middle");
    for (int i = 0; i <= scale_.steps; ++i) {
      const double y = y_of(i * scale_.step);
      drawing_.line({{Drawing::kLeftEdge, y}, {Drawing::kRightEdge, y}}, i == 0 ? "axis" : "grid");
      drawing_.text({Drawing::kLeftEdge - 8, y + 4}, scale_.label(i), "end");
    }
    draw_ticks();
    for (std::size_t series = 0; series < panel_.points.size(); ++series) draw_series(series);
    draw_peaks();
    for (const Cliff& cliff : panel_.cliffs) draw_cliff(cliff);
  }

 private:
  [[nodiscard]] double spacing() const {
    return kPlotWidth / static_cast<double>(panel_.ticks.size());
  }
  [[nodiscard]] double x_of(std::size_t position) const {
    return Drawing::kLeftEdge + (static_cast<double>(position) + 0.5) * spacing();
  }
  [[nodiscard]] double y_of(double gflops) const {
    return top_ + kPlotHeight * (1 - scale_.share(gflops));
  }
  [[nodiscard]] Point point(std::size_t series, std::size_t position) const {
    return {x_of(position), y_of(speed_of(panel_.points[series].at(position)))};
  }

  void draw_ticks() {
    const double length =
        6.8 * static_cast<double>(std::ranges::max(panel_.ticks, {}, &std::string::size).size());
    const bool slanted = length + 8 > spacing();
    const auto every = static_cast<std::size_t>(slanted ? std::ceil(22 / spacing()) : 1);
    const double y = top_ + kPlotHeight;
    for (std::size_t i = 0; i < panel_.ticks.size(); i += every) {
      drawing_.line({{x_of(i), y}, {x_of(i), y + 4}}, "axis");
      drawing_.text({x_of(i) + (slanted ? 4 : 0), y + 16}, panel_.ticks[i],
                    slanted ? "end" : "middle", slanted ? -50 : 0);
    }
    drawing_.take(slanted ? std::round(16 + 0.77 * length) : 22);
    drawing_.text({Drawing::kLeftEdge + kPlotWidth / 2, drawing_.take(24) + 12},
                  panel_.axis + " (evenly spaced)", "middle faint");
  }

  void draw_series(std::size_t series) {
    std::vector<Point> points;
    for (const auto& [position, row] : panel_.points[series]) {
      // A line across shapes that it doesn't have would only mean something along a sweep.
      if (!panel_.is_sweep && !points.empty() && !panel_.points[series].contains(position - 1)) {
        drawing_.series_line(series, std::exchange(points, {}));
      }
      points.push_back(point(series, position));
    }
    drawing_.series_line(series, points);
    for (const auto& [position, row] : panel_.points[series]) {
      drawing_.mark(series, point(series, position), panel_.ticks.size() > 60 ? 1.5 : 3, row);
    }
  }

  void draw_peaks() {
    double lowest_free = top_ + kPlotHeight;
    for (const auto& [peak, names] : peaks_of(panel_)) {
      drawing_.line({{Drawing::kLeftEdge, y_of(peak)}, {Drawing::kRightEdge, y_of(peak)}}, "peak");
      lowest_free = std::min(lowest_free, y_of(peak) - 4);
      drawing_.text({Drawing::kLeftEdge + 4, lowest_free},
                    fmt::format("{} peak {}", fmt::join(names, ", "), figure(peak)), "faint halo");
      lowest_free -= 13;
    }
  }

  void draw_cliff(const Cliff& cliff) {
    const Point slow = point(cliff.series, cliff.slow);
    const Point fast = point(cliff.series, cliff.fast);
    drawing_.line({slow, {fast.x, slow.y}, fast}, "cliff");
    const bool leftwards = fast.x > Drawing::kWidth * 0.6;
    drawing_.text({fast.x + (leftwards ? -6 : 6), slow.y - 8}, cliff.words,
                  leftwards ? "end halo" : "halo");
  }

  Drawing& drawing_;
  const Panel& panel_;
  Scale scale_;
  double top_;
};

}  // namespace

std::string speed_chart(Rows rows) {
  const std::vector<Series> series = series_of(rows);
  Drawing drawing;
  std::string title = "GEMM speed";
  if (series.empty()) {
    title = "No row has a speed";
  } else if (!varies(rows, &Row::device_name)) {
    title += " on " + shown(rows[0].device_name);
  }
  drawing.heading(title);
  const std::vector<Panel> panels = panels_of(series);
  if (panels.size() == 1 && panels[0].ticks.size() == 1) {
    draw_bars(drawing, panels[0], series);
  } else if (!panels.empty()) {
    drawing.legend(series);
    for (const Panel& panel : panels) Plot(drawing, panel).draw();
  }
  return drawing.svg(title);
}

}  // namespace gemmflops
