#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/chart/chart.hpp"
#include "report/chart/drawing.hpp"
#include "report/chart/lettering.hpp"

namespace gemmflops {
namespace {

constexpr double kPlotHeight = 300;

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
  const Scale scale(panel);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (panel.points[i].empty()) continue;
    const Row& row = *panel.points[i].begin()->second;
    drawing.bar(
        {series[i].name, i, scale.share(speed_of(&row)),
         figure(row.gflops) + (row.peak_pct ? shown(row.peak_pct, " ({:.1f}% of peak)") : ""),
         tooltip_of(row), scale.share(row.peak_gflops.value_or(0))});
  }
  drawing.take(6);
  drawing.paragraph("GFLOPS at " + panel.ticks[0] + "; the dashed line is the peak",
                    Anchor::kMiddle, "faint");
}

class Plot {
 public:
  Plot(Drawing& drawing, const Panel& panel) : drawing_(drawing), panel_(panel), scale_(panel) {}

  void draw() {
    drawing_.take(8);
    if (!panel_.title.empty()) drawing_.paragraph(panel_.title, Anchor::kMiddle);
    top_ = drawing_.take(kPlotHeight + 26) + 26;
    drawing_.label_level(top_ - 17, "GFLOPS", "faint");
    for (int i = 0; i <= scale_.steps; ++i) {
      const double y = y_of(i * scale_.step);
      drawing_.line({{drawing_.left(), y}, {drawing_.right(), y}}, i == 0 ? "axis" : "grid");
      drawing_.label_level(y, scale_.label(i));
    }
    draw_ticks();
    for (std::size_t series = 0; series < panel_.points.size(); ++series) draw_series(series);
    for (std::size_t i = 0; i < panel_.cliffs.size(); ++i) draw_cliff(panel_.cliffs[i], i + 1);
    draw_peaks();
    drawing_.take(8);
  }

 private:
  [[nodiscard]] double spacing() const {
    return (drawing_.right() - drawing_.left()) / static_cast<double>(panel_.ticks.size());
  }
  [[nodiscard]] double x_of(std::size_t position) const {
    return drawing_.left() + (static_cast<double>(position) + 0.5) * spacing();
  }
  [[nodiscard]] double y_of(double gflops) const {
    return top_ + kPlotHeight * (1 - scale_.share(gflops));
  }
  [[nodiscard]] Point point(std::size_t series, std::size_t position) const {
    return {x_of(position), y_of(speed_of(panel_.points[series].at(position)))};
  }

  void draw_ticks() {
    const double length = text_width(std::ranges::max(panel_.ticks, {}, text_width));
    const bool upright = length + 6 > spacing();
    const auto every = static_cast<std::size_t>(upright ? std::ceil(17 / spacing()) : 1);
    const double y = top_ + kPlotHeight;
    for (std::size_t i = 0; i < panel_.ticks.size(); i += every) {
      drawing_.line({{x_of(i), y}, {x_of(i), y + 4}}, "axis");
      drawing_.text(upright ? Point{x_of(i) + 4, y + 8} : Point{x_of(i), y + 20}, panel_.ticks[i],
                    upright ? Anchor::kUpright : Anchor::kMiddle);
    }
    drawing_.take(upright ? std::round(10 + length) : 26);
    drawing_.paragraph(panel_.axis + " (evenly spaced)", Anchor::kMiddle, "faint");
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
    const auto peaks = peaks_of(panel_);
    for (const auto& [peak, names] : peaks)
      drawing_.line({{drawing_.left(), y_of(peak)}, {drawing_.right(), y_of(peak)}}, "peak");
    for (const auto& [peak, names] : peaks) {
      drawing_.label_line({drawing_.left() + 4, y_of(peak)},
                          fmt::format("{} peak {}", fmt::join(names, ", "), figure(peak)),
                          Anchor::kStart);
    }
  }

  /// Its words go under the plot, where they cover nothing.
  void draw_cliff(const Cliff& cliff, std::size_t number) {
    const Point slow = point(cliff.series, cliff.slow);
    const Point fast = point(cliff.series, cliff.fast);
    drawing_.line({slow, {fast.x, slow.y}, fast}, "cliff");
    const std::string key = fmt::format("[{}]", number);
    drawing_.text({std::max(fast.x, drawing_.left() + 10), fast.y - 12}, key, Anchor::kMiddle,
                  "halo");
    drawing_.paragraph(key + ' ' + cliff.words, Anchor::kStart);
  }

  Drawing& drawing_;
  const Panel& panel_;
  Scale scale_;
  double top_ = 0;
};

}  // namespace

std::string speed_chart(Rows rows, Screen screen) {
  const std::vector<Series> series = series_of(rows);
  Drawing drawing(screen);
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
