// The few marks that our charts are made of, as SVG.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/chart/series.hpp"

namespace gemmflops {

struct Point {
  double x;
  double y;
};

/// Drawn from the top down.
class Drawing {
 public:
  static constexpr double kWidth = 960;
  /// Of the area within a chart's axes.
  static constexpr double kLeftEdge = 90;
  static constexpr double kRightEdge = kWidth - 30;

  /// Takes the next `height` of the page, and returns where that begins.
  double take(double height);

  /// `style` has CSS classes: see kStyle.
  void text(Point at, std::string_view words, std::string_view style = "", double degrees = 0);
  void line(const std::vector<Point>& points, std::string_view style);

  // These are in a series' colour. A row's figures appear when the pointer is over its mark.
  void series_line(std::size_t series, const std::vector<Point>& points);
  void mark(std::size_t series, Point at, double radius, const Row* row);
  void bar(std::size_t series, Point corner, Point size, const Row& row);

  void heading(std::string_view words);
  void legend(const std::vector<Series>& series);

  /// The whole document.
  [[nodiscard]] std::string svg(std::string_view title) const;

 private:
  std::string body_;
  double height_ = 8;
};

}  // namespace gemmflops
