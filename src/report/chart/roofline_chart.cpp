#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <ranges>

#include "report/chart/chart.hpp"
#include "report/chart/drawing.hpp"

namespace gemmflops {
namespace {

constexpr double kPlotHeight = 320;

/// Whole powers of ten around some values.
struct Decades {
  int first = std::numeric_limits<int>::max();
  int last = std::numeric_limits<int>::min();

  void include(double value) {
    const double power = std::clamp(std::log10(value), -12.0, 12.0);
    first = std::min(first, static_cast<int>(std::floor(power - 0.05)));
    last = std::max(last, static_cast<int>(std::ceil(power + 0.1)));
  }
  [[nodiscard]] double share(double value) const {
    return std::clamp((std::log10(value) - first) / (last - first), 0.0, 1.0);
  }
};

std::string power_in_words(int power) {
  return power >= 3 ? figure(std::pow(10, power)) : fmt::format("{:g}", std::pow(10, power));
}

struct Roof {
  double gflops = 0;
  double gbytes_per_s = 0;
};

bool has_intensity(const Row* row) { return row->gbytes_per_s > 0; }
double intensity_of(const Row* row) {
  return row->gflops.value_or(1) / row->gbytes_per_s.value_or(1);
}

}  // namespace

std::string roofline_chart(Rows rows, Screen screen) {
  const std::vector<Series> series = series_of(rows);
  Decades across;
  Decades up;
  std::map<std::pair<std::string, std::string>, Roof> roofs;
  for (const Series& line : series) {
    for (const Row* row : line.rows | std::views::filter(has_intensity)) {
      across.include(intensity_of(row));
      up.include(row->gflops.value_or(1));
      if (row->peak_gflops <= 0) continue;
      Roof& roof = roofs[{shown(row->math), shown(row->device_name)}];
      roof = {std::max(roof.gflops, row->peak_gflops.value_or(0)),
              std::max(roof.gbytes_per_s, row->peak_gbytes_per_s.value_or(0))};
      up.include(roof.gflops);
      if (roof.gbytes_per_s > 0) across.include(roof.gflops / roof.gbytes_per_s);
    }
  }
  if (across.first > across.last) return {};

  Drawing drawing(screen);
  drawing.heading("Roofline");
  drawing.legend(series);
  const double top = drawing.take(kPlotHeight + 26) + 26;
  const auto at = [&](double intensity, double gflops) {
    return Point{std::lerp(drawing.left(), drawing.right(), across.share(intensity)),
                 top + kPlotHeight * (1 - up.share(gflops))};
  };
  const double left = std::pow(10, across.first);
  const double right = std::pow(10, across.last);
  const double bottom = std::pow(10, up.first);
  drawing.label_level(top - 17, "GFLOPS", "faint");
  for (int power = up.first; power <= up.last; ++power) {
    const Point start = at(left, std::pow(10, power));
    drawing.line({start, {drawing.right(), start.y}}, "grid");
    drawing.label_level(start.y, power_in_words(power));
  }
  for (int power = across.first; power <= across.last; ++power) {
    const Point start = at(std::pow(10, power), bottom);
    drawing.line({start, {start.x, top}}, "grid");
    drawing.text({start.x, start.y + 20}, power_in_words(power), Anchor::kMiddle);
  }
  drawing.take(26);
  drawing.paragraph("FLOP per byte of the matrices; the slope is the memory's bandwidth",
                    Anchor::kMiddle, "faint");

  std::map<double, std::vector<std::string>> names;
  for (const auto& [name, roof] : roofs) {
    std::vector<Point> points{at(left, roof.gflops), at(right, roof.gflops)};
    if (roof.gbytes_per_s > 0) {
      const double start = std::max(left, bottom / roof.gbytes_per_s);
      points[0] = at(roof.gflops / roof.gbytes_per_s, roof.gflops);
      points.insert(points.begin(), at(start, start * roof.gbytes_per_s));
    }
    drawing.line(points, "peak");
    add_once(names[roof.gflops], name.first);
  }
  for (std::size_t i = 0; i < series.size(); ++i) {
    for (const Row* row : series[i].rows | std::views::filter(has_intensity)) {
      drawing.mark(i, at(intensity_of(row), row->gflops.value_or(1)), rows.size() > 200 ? 1.5 : 3,
                   row);
    }
  }
  for (const auto& [gflops, maths] : names) {
    drawing.label_line({drawing.right() - 4, at(right, gflops).y},
                       fmt::format("{} peak", fmt::join(maths, ", ")), Anchor::kEnd);
  }
  return drawing.svg("Roofline");
}

}  // namespace gemmflops
