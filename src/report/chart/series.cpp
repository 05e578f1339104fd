#include "report/chart/series.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

#include "core/axes.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

constexpr std::size_t kMostPanels = 8;
constexpr std::size_t kMostCliffs = 3;
constexpr double kCliffWidth = 0.02;
constexpr double kCliffHeight = 1.5;

using Sizes = std::array<Index, 4>;
constexpr std::array kSizeNames{"m", "n", "k", "batch"};

Sizes sizes_of(const Row& row) {
  return {row.m.value_or(1), row.n.value_or(1), row.k.value_or(1), row.batch.value_or(1)};
}

/// The sizes that move together along the x axis: a bit for each.
struct Sweep {
  unsigned bits;

  [[nodiscard]] bool has(std::size_t size) const { return (bits >> size & 1) != 0; }

  /// Empty where the swept sizes differ from each other.
  [[nodiscard]] std::optional<Index> position(const Sizes& sizes) const {
    std::optional<Index> found;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (has(i) && std::exchange(found, sizes[i]).value_or(sizes[i]) != sizes[i])
        return std::nullopt;
    }
    return found;
  }

  [[nodiscard]] std::string axis() const {
    std::string name;
    for (std::size_t i = 0; i < kSizeNames.size(); ++i) {
      if (has(i)) name.append(name.empty() ? "" : " = ").append(kSizeNames[i]);
    }
    return name;
  }

  [[nodiscard]] std::string rest(const Sizes& sizes) const {
    std::string words;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (has(i) || (i == 3 && sizes[i] == 1)) continue;
      words += fmt::format("{}{} = {}", words.empty() ? "" : ", ", kSizeNames[i], sizes[i]);
    }
    return words;
  }
};

using Shapes = std::vector<Sizes>;

struct Part {
  Sweep sweep;
  Shapes shapes;
};

/// The largest set of shapes that differ in one sweep alone.
Part longest_sweep(const Shapes& shapes) {
  Part longest{{0}, {}};
  for (const Sweep sweep : {Sweep{7}, {2}, {1}, {4}, {8}, {3}, {5}, {6}}) {
    Groups<Shapes> groups;
    for (const Sizes& sizes : shapes) {
      if (sweep.position(sizes)) groups[sweep.rest(sizes)].push_back(sizes);
    }
    for (Shapes& group : groups.values()) {
      if (group.size() > longest.shapes.size()) longest = {sweep, std::move(group)};
    }
  }
  return longest;
}

/// `shapes` are sorted. A sweep of no bits holds those that are left over.
std::vector<Part> divide(Shapes shapes) {
  const std::size_t least = std::max<std::size_t>(3, shapes.size() / (3 * kMostPanels));
  std::vector<Part> parts;
  Shapes left = shapes;
  while (parts.size() < kMostPanels && left.size() > 1) {
    Part part = longest_sweep(left);
    if (part.shapes.size() < std::min(least, left.size())) break;
    std::erase_if(
        left, [&](const Sizes& sizes) { return std::ranges::binary_search(part.shapes, sizes); });
    // A shape where two sweeps cross lies on both.
    const std::string rest = part.sweep.rest(part.shapes[0]);
    part.shapes = shapes;
    std::erase_if(part.shapes, [&](const Sizes& sizes) {
      return !part.sweep.position(sizes) || part.sweep.rest(sizes) != rest;
    });
    parts.push_back(std::move(part));
  }
  // Sweeps that cover little of a list of shapes are there by chance.
  if (3 * left.size() > shapes.size()) {
    parts.clear();
    left = std::move(shapes);
  }
  std::ranges::stable_sort(left, {}, [](const Sizes& sizes) {
    double volume = 1;
    for (const Index size : sizes) volume *= static_cast<double>(size);
    return volume;
  });
  if (!left.empty()) parts.push_back({{0}, std::move(left)});
  return parts;
}

bool are_neighbours(const Row& first, const Row& second) {
  return std::ranges::equal(sizes_of(first), sizes_of(second), [](double x, double y) {
    return std::abs(x - y) <= kCliffWidth * std::max(x, y);
  });
}

void find_cliffs(Panel& panel, const std::vector<Series>& lines) {
  constexpr int kLookAhead = 8;
  std::vector<std::pair<double, Cliff>> found;
  for (std::size_t series = 0; series < panel.points.size(); ++series) {
    const auto& points = panel.points[series];
    for (auto first = points.begin(); first != points.end(); ++first) {
      auto second = std::next(first);
      for (int ahead = 0; ahead < kLookAhead && second != points.end(); ++ahead, ++second) {
        const auto [slow, fast] = std::minmax(
            {first, second}, [](auto x, auto y) { return x->second->gflops < y->second->gflops; });
        const double height = fast->second->gflops.value_or(0) / slow->second->gflops.value_or(1);
        if (height < kCliffHeight || !are_neighbours(*slow->second, *fast->second)) continue;
        const auto name = [&](auto point) {
          return panel.is_sweep ? panel.ticks[point->first] : shape_in_words(*point->second);
        };
        found.emplace_back(height,
                           Cliff{series, slow->first, fast->first,
                                 fmt::format("{}: {} is {:.1f}× as fast as {}", lines[series].name,
                                             name(fast), height, name(slow))});
      }
    }
  }
  std::ranges::stable_sort(found, std::greater(), &std::pair<double, Cliff>::first);
  // Those that lie together are much the same step, and their numbers would collide.
  const auto apart = static_cast<double>(panel.ticks.size()) / kMostCliffs;
  for (const auto& entry : found) {
    const auto is_near = [&](const Cliff& other) {
      return std::abs(static_cast<double>(other.slow) - static_cast<double>(entry.second.slow)) <
             std::max(apart, 6.0);
    };
    if (std::ranges::none_of(panel.cliffs, is_near)) panel.cliffs.push_back(entry.second);
  }
}

Panel panel_of(const Part& part, const std::vector<Series>& series) {
  const bool swept = part.sweep.bits != 0;
  Panel panel;
  panel.is_sweep = swept;
  panel.title = swept ? part.sweep.rest(part.shapes[0]) : "";
  panel.axis = swept ? part.sweep.axis() : "m×n×k, in order of FLOP";
  std::map<Sizes, std::size_t> positions;
  for (const Sizes& sizes : part.shapes) {
    positions.emplace(sizes, positions.size());
    panel.ticks.push_back(swept ? shown(part.sweep.position(sizes))
                                : fmt::format("{}×{}×{}{}", sizes[0], sizes[1], sizes[2],
                                              sizes[3] == 1 ? "" : fmt::format(" ×{}", sizes[3])));
  }
  for (const Series& line : series) {
    std::map<std::size_t, std::vector<const Row*>> repeats;
    for (const Row* row : line.rows) {
      const auto position = positions.find(sizes_of(*row));
      if (position != positions.end()) repeats[position->second].push_back(row);
    }
    auto& points = panel.points.emplace_back();
    for (auto& [position, rows] : repeats) {
      std::ranges::sort(rows, {}, &Row::gflops);
      points[position] = rows[rows.size() / 2];
    }
  }
  find_cliffs(panel, series);
  return panel;
}

}  // namespace

std::vector<Series> series_of(Rows rows) {
  std::vector<std::function<std::string(const Row&)>> parts;
  const auto add_if_varied = [&](auto member, const char* pattern) {
    if (!varies(rows, member)) return;
    parts.emplace_back(
        [=](const Row& row) { return row.*member ? shown(row.*member, pattern) : ""; });
  };
  // Models' shapes each have their own layout, and are not lines apart.
  Groups<Text> layouts;
  const bool crosses_layouts = std::ranges::any_of(rows, [&](const Row& row) {
    Text& seen = layouts[shown(row.label) + shown(row.dtype) + shape_in_words(row)];
    return std::exchange(seen, row.layout).value_or(shown(row.layout)) != shown(row.layout);
  });
  if (crosses_layouts) add_if_varied(&Row::layout, " {}");
  for (const Axis& axis : axes()) {
    if (axis.role != Axis::kDetail || !varies(rows, axis)) continue;
    parts.emplace_back([&](const Row& row) {
      const bool unnamed = axis.heading == nullptr && axis.has_default_in(row);
      return unnamed ? "" : axis.in_words(row, axis.legend);
    });
  }
  add_if_varied(&Row::mode, ", {}");
  add_if_varied(&Row::device_name, ", {}");
  add_if_varied(&Row::driver, ", driver {}");

  const Column kernels = kernel_column(rows);
  Groups<Series> groups;
  for (const Row& row : rows) {
    if (!row.ok() || row.gflops <= 0) continue;
    std::string name =
        kernels.cells[static_cast<std::size_t>(&row - rows.data())] + ' ' + shown(row.dtype);
    for (const auto& part : parts) name += part(row);
    Series& series = groups[name];
    series.name = name;
    series.rows.push_back(&row);
  }
  return std::move(groups.values());
}

std::vector<Panel> panels_of(const std::vector<Series>& series) {
  std::set<Sizes> shapes;
  for (const Series& line : series) {
    for (const Row* row : line.rows) shapes.insert(sizes_of(*row));
  }
  std::vector<Panel> panels;
  for (const Part& part : divide({shapes.begin(), shapes.end()}))
    panels.push_back(panel_of(part, series));
  return panels;
}

}  // namespace gemmflops
