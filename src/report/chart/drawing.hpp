// The few marks that our charts are made of, as SVG.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/chart/chart.hpp"
#include "report/chart/series.hpp"

namespace gemmflops {

struct Point {
  double x;
  double y;
};

/// Which part of some words lies at their point. Upright ones hang from it, and read upwards.
enum class Anchor : std::uint8_t { kStart, kMiddle, kEnd, kUpright };

struct Bar {
  std::string name;
  std::size_t series;
  /// From 0 to 1, as is `peak`.
  double length;
  std::string figures;
  std::string tooltip;
  std::optional<double> peak = std::nullopt;
};

/// Drawn from the top down. Its words never leave it, and never cover each other.
class Drawing {
 public:
  static constexpr double kLineHeight = 16;

  explicit Drawing(Screen screen) : narrow_(screen == Screen::kNarrow) {}

  [[nodiscard]] double width() const { return narrow_ ? 358 : 960; }
  /// Of the area within a chart's axes.
  [[nodiscard]] double left() const { return narrow_ ? 78 : 90; }
  [[nodiscard]] double right() const { return width() - (narrow_ ? 6 : 30); }

  /// Takes the next `height` of the page, and returns where that begins.
  double take(double height);

  /// Does nothing, and says so, where earlier words are in the way. `style` has CSS classes.
  bool text(Point at, std::string_view words, Anchor anchor = Anchor::kStart,
            std::string_view style = "");
  /// Above a level line: at `at`, or else at the nearest free place along the line or over it.
  void label_line(Point at, std::string_view words, Anchor anchor);
  /// To the left of the axes.
  void label_level(double y, std::string_view words, std::string_view style = "");
  void line(const std::vector<Point>& points, std::string_view style);

  // These are in a series' colour. A row's figures appear when the pointer is over its mark.
  void series_line(std::size_t series, const std::vector<Point>& points);
  void mark(std::size_t series, Point at, double radius, const Row* row);

  // These take the lines that they need.
  void heading(std::string_view words);
  void paragraph(std::string_view words, Anchor anchor, std::string_view style = "");
  void legend(const std::vector<Series>& series);
  void bar(const Bar& bar);

  /// The whole document.
  [[nodiscard]] std::string svg(std::string_view title) const;

 private:
  struct Box {
    double left;
    double top;
    double right;
    double bottom;
  };

  [[nodiscard]] double margin() const { return narrow_ ? 2 : 16; }
  void write(Point at, std::string_view words, Anchor anchor, std::string_view style);

  bool narrow_;
  std::string body_;
  double height_ = 8;
  std::vector<Box> lettered_;
};

/// A row's case, kernel and speed.
std::string tooltip_of(const Row& row);

}  // namespace gemmflops
