#include "report/chart/drawing.hpp"

#include <array>
#include <utility>

#include "report/table.hpp"

namespace gemmflops {
namespace {

constexpr const char* kStyle =
    "svg text{font:12px sans-serif;fill:#222}svg .title{font-size:15px;font-weight:bold}"
    "svg .end{text-anchor:end}svg .middle{text-anchor:middle}svg .faint{fill:#666}"
    "svg .halo{paint-order:stroke;stroke:#fff;stroke-width:3px}"
    "svg polyline{fill:none}svg .grid{stroke:#e4e4e4}svg .axis{stroke:#888}"
    "svg .peak{stroke:#444;stroke-dasharray:6 4}svg .cliff{stroke:#000;stroke-width:1.5}";

// The first six can be told apart with the common kinds of colour blindness.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                              "#56b4e9", "#6a3d9a", "#8c564b", "#555555", "#a6a600"};

const char* colour_of(std::size_t series) { return kColours.at(series % kColours.size()); }

/// After the colours run out, marks are hollow and lines dotted.
bool is_second_round(std::size_t series) { return series / kColours.size() % 2 == 1; }

std::string coordinates(const std::vector<Point>& points) {
  std::string text;
  for (const Point& point : points) text += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  return text;
}

std::string tooltip(const Row& row) {
  return fmt::format("<title>{}</title>",
                     markup_text(fmt::format("{}, {}: {} GFLOPS, {}% of peak", case_in_words(row),
                                             shown(row.kernel), figure(row.gflops),
                                             shown(row.peak_pct, "{:.1f}"))));
}

}  // namespace

double Drawing::take(double height) { return std::exchange(height_, height_ + height); }

void Drawing::text(Point at, std::string_view words, std::string_view style, double degrees) {
  body_ += fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" class="{}">{}</text>)svg"
      "\n",
      at.x, at.y, degrees, style, markup_text(words));
}

void Drawing::line(const std::vector<Point>& points, std::string_view style) {
  body_ += fmt::format(R"(<polyline class="{}" points="{}"/>)"
                       "\n",
                       style, coordinates(points));
}

void Drawing::series_line(std::size_t series, const std::vector<Point>& points) {
  if (points.size() < 2) return;
  const bool crowded = points.size() > 60;
  body_ +=
      fmt::format(R"(<polyline stroke="{}" stroke-width="{}" stroke-dasharray="{}" points="{}"/>)"
                  "\n",
                  colour_of(series), crowded ? 0.6 : 1.8, is_second_round(series) ? "2 3" : "none",
                  coordinates(points));
}

void Drawing::mark(std::size_t series, Point at, double radius, const Row* row) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" stroke="{}" fill="{}">{}</circle>)"
                       "\n",
                       at.x, at.y, radius, colour_of(series),
                       is_second_round(series) ? "#fff" : colour_of(series),
                       row == nullptr ? "" : tooltip(*row));
}

void Drawing::bar(std::size_t series, Point corner, Point size, const Row& row) {
  body_ += fmt::format(
      R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}">{}</rect>)"
      "\n",
      corner.x, corner.y, size.x, size.y, colour_of(series), tooltip(row));
}

void Drawing::heading(std::string_view words) { text({16, take(30) + 20}, words, "title"); }

void Drawing::legend(const std::vector<Series>& series) {
  double x = kLeftEdge;
  double y = take(20) + 14;
  for (std::size_t i = 0; i < series.size(); ++i) {
    const double width = 34 + 6.8 * static_cast<double>(series[i].name.size());
    if (x + width > kWidth && x > kLeftEdge) {
      x = kLeftEdge;
      y = take(20) + 14;
    }
    mark(i, {x + 5, y - 4}, 4, nullptr);
    text({x + 15, y}, series[i].name);
    x += width;
  }
}

std::string Drawing::svg(std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img">)"
      "\n<title>{2}</title><style>{3}</style>\n"
      R"(<rect width="100%" height="100%" fill="#fff"/>)"
      "\n{4}</svg>\n",
      kWidth, height_ + 8, markup_text(title), kStyle, body_);
}

}  // namespace gemmflops
