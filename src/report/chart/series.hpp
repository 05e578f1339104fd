// Rows arranged for a chart: what runs along the x axis, and which rows make a line.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// The rows that have a speed, under the names of their lines, in order of appearance.
struct Series {
  std::string name;
  std::vector<const Row*> rows;
};

std::vector<Series> series_of(Rows rows);

/// A step between two sizes that are nearly the same.
struct Cliff {
  std::size_t series;
  std::size_t slow;
  std::size_t fast;
  std::string words;
};

struct Panel {
  /// What all its points have in common.
  std::string title;
  std::string axis;
  /// If not, its shapes are unrelated.
  bool is_sweep = false;
  /// The positions along x, which are evenly spaced so that 50257 and 50304 lie apart.
  std::vector<std::string> ticks;
  /// For each series, by position: the row of median speed among its repeats.
  std::vector<std::map<std::size_t, const Row*>> points;
  /// The steepest few.
  std::vector<Cliff> cliffs;
};

/// One panel for each sweep of a size or, where the shapes form no sweeps, one for them all.
std::vector<Panel> panels_of(const std::vector<Series>& series);

}  // namespace gemmflops
