#include "report/chart/drawing.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "report/chart/lettering.hpp"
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

}  // namespace

std::string tooltip_of(const Row& row) {
  return fmt::format("{}, {}: {} GFLOPS, {}% of peak", case_in_words(row), shown(row.kernel),
                     figure(row.gflops), shown(row.peak_pct, "{:.1f}"));
}

double Drawing::take(double height) { return std::exchange(height_, height_ + height); }

void Drawing::write(Point at, std::string_view words, Anchor anchor, std::string_view style) {
  constexpr std::array kAnchorClasses{"", "middle ", "end ", "end "};
  body_ +=
      fmt::format(R"svg(<text transform="translate({:.1f} {:.1f}){}" class="{}{}">{}</text>)svg"
                  "\n",
                  at.x, at.y, anchor == Anchor::kUpright ? " rotate(-90)" : "",
                  kAnchorClasses.at(static_cast<std::size_t>(anchor)), style, markup_text(words));
}

bool Drawing::text(Point at, std::string_view words, Anchor anchor, std::string_view style) {
  constexpr double kAscent = 11.5;
  constexpr double kDescent = 3.5;
  constexpr double kSpace = 2;
  const std::string fitted = shortened(words, width() - 2 * kSpace);
  const double length = text_width(fitted);
  Box box{at.x - kAscent, at.y, at.x + kDescent, at.y + length};
  if (anchor != Anchor::kUpright) {
    const double before = anchor == Anchor::kStart ? 0
                          : anchor == Anchor::kEnd ? length
                                                   : length / 2;
    const double start = std::max(kSpace, std::min(at.x - before, width() - kSpace - length));
    at.x = start + before;
    box = {start - kSpace, at.y - kAscent, start + length + kSpace, at.y + kDescent};
  }
  const auto is_in_the_way = [&](const Box& other) {
    return box.left < other.right && other.left < box.right && box.top < other.bottom &&
           other.top < box.bottom;
  };
  if (std::ranges::any_of(lettered_, is_in_the_way)) return false;
  lettered_.push_back(box);
  write(at, fitted, anchor, style);
  return true;
}

void Drawing::label_line(Point at, std::string_view words, Anchor anchor) {
  const double room = right() - left() - 8;
  const std::string fitted = shortened(words, room);
  const double slack = room - text_width(fitted);
  for (const double rise : {4.0, -12.0, 4 + kLineHeight}) {
    for (int shift = 0; shift <= slack; shift += 8) {
      const Point place{at.x + (anchor == Anchor::kEnd ? -shift : shift), at.y - rise};
      if (text(place, fitted, anchor, "faint halo")) return;
    }
  }
}

void Drawing::label_level(double y, std::string_view words, std::string_view style) {
  text({left() - 6, y + 4}, words, Anchor::kEnd, style);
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
  // A phone has no pointer, and the words are most of a large page's bytes.
  const std::string tooltip =
      row == nullptr || narrow_ ? "" : "<title>" + markup_text(tooltip_of(*row)) + "</title>";
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" stroke="{}" fill="{}">{}</circle>)"
                       "\n",
                       at.x, at.y, radius, colour_of(series),
                       is_second_round(series) ? "#fff" : colour_of(series), tooltip);
}

void Drawing::heading(std::string_view words) {
  constexpr double kGrowth = 1.45;  // Larger, and bold.
  take(8);
  for (const std::string& line : broken_into_lines(words, (width() - 2 * margin()) / kGrowth))
    write({margin(), take(20) + 14}, line, Anchor::kStart, "title");
  take(2);
}

void Drawing::paragraph(std::string_view words, Anchor anchor, std::string_view style) {
  const double x = anchor == Anchor::kMiddle ? (left() + right()) / 2 : margin();
  for (const std::string& line : broken_into_lines(words, width() - 2 * margin()))
    text({x, take(kLineHeight) + 12}, line, anchor, style);
}

void Drawing::legend(const std::vector<Series>& series) {
  constexpr double kMarkWidth = 15;
  const double start = narrow_ ? margin() : left();
  const double room = width() - margin() - start - kMarkWidth;
  Point at{start, take(20) + 14};
  for (std::size_t i = 0; i < series.size(); ++i) {
    const double length = text_width(series[i].name);
    if (at.x > start && at.x - start + length > room) at = {start, take(20) + 14};
    mark(i, {at.x + 5, at.y - 4}, 4, nullptr);
    const std::vector<std::string> lines = broken_into_lines(series[i].name, room);
    for (const std::string& line : lines) {
      if (&line != lines.data()) at.y = take(20) + 14;
      write({at.x + kMarkWidth, at.y}, line, Anchor::kStart, "");
    }
    at.x += kMarkWidth + length + 14;
  }
}

// A wide bar has its name before it and its figures after it, and a narrow one both above it.
void Drawing::bar(const Bar& bar) {
  constexpr double kNameRoom = 250;
  constexpr double kFiguresRoom = 210;
  const double start = narrow_ ? margin() : kNameRoom;
  const double room = width() - start - (narrow_ ? margin() : kFiguresRoom);
  const double baseline = take(narrow_ ? 20 : 28) + (narrow_ ? 16 : 18);
  const double top = narrow_ ? take(16) + 1 : baseline - 14;
  const double thickness = narrow_ ? 12 : 20;
  const double length = std::max(room * bar.length, 1.0);
  body_ += fmt::format(
      R"(<rect x="{}" y="{}" width="{:.1f}" height="{}" fill="{}"><title>{}</title></rect>)"
      "\n",
      start, top, length, thickness, colour_of(bar.series), markup_text(bar.tooltip));
  const double peak = room * bar.peak.value_or(0);
  if (peak > 0) line({{start + peak, top - 2}, {start + peak, top + thickness + 2}}, "peak");

  const std::string figures = shortened(bar.figures, kFiguresRoom - 8);
  const double figures_width = text_width(figures) + 8;
  if (narrow_) {
    write({start, baseline}, shortened(bar.name, room - figures_width), Anchor::kStart, "");
    write({start + room, baseline}, figures, Anchor::kEnd, "");
    return;
  }
  write({start - 8, baseline}, shortened(bar.name, kNameRoom - 10), Anchor::kEnd, "");
  const double end = length + figures_width > peak ? std::max(length, peak) : length;
  write({start + end + 6, baseline}, figures, Anchor::kStart, "");
}

std::string Drawing::svg(std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img">)"
      "\n<title>{2}</title><style>{3}</style>\n"
      R"(<rect width="100%" height="100%" fill="#fff"/>)"
      "\n{4}</svg>\n",
      width(), height_ + 8, markup_text(title), kStyle, body_);
}

}  // namespace gemmflops
