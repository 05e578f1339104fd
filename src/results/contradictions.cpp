#include "results/contradictions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/axes.hpp"
#include "core/routing.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// We round to four digits or more, and a spreadsheet then rounds that again.
constexpr double kSlack = 2e-3;

/// A figure that is not negative, and what it may have been before it was rounded.
struct Range {
  double value;
  double least;
  double most;

  [[nodiscard]] bool meets(const Range& other) const {
    return least <= other.most * (1 + kSlack) && other.least <= most * (1 + kSlack);
  }
};

/// Null where a field is, and so is whatever is made from it.
using Figure = std::optional<Range>;

Figure exactly(double value) { return Range{value, value, value}; }

/// Give or take half of its last digit. Zeros at the end are no digits, as in 5.2E+03.
template <class Number>
Figure about(const std::optional<Number>& field) {
  if (!field) return std::nullopt;
  const auto value = static_cast<double>(*field);
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific)
          .ptr);
  const std::size_t end = text.find('e');
  const int power = to_number<int>(text.substr(end + (text[end + 1] == '+' ? 2 : 1))).value_or(0);
  const double half = std::pow(10.0, power - std::max(static_cast<int>(end) - 2, 0)) / 2;
  return Range{value, std::max(value - half, 0.0), value + half};
}

Figure operator*(const Figure& x, const Figure& y) {
  if (!x || !y) return std::nullopt;
  return Range{x->value * y->value, x->least * y->least, x->most * y->most};
}

Figure operator/(const Figure& x, const Figure& y) {
  if (!x || !y) return std::nullopt;
  return Range{x->value / y->value, x->least / y->most, x->most / y->least};
}

Figure at_most(Figure limit) {
  if (limit) limit->least = 0;
  return limit;
}

bool is_thousandfold(const Range& found, const Range& expected) {
  const auto fits = [&](double factor) {
    return expected.meets({0, found.least * factor, found.most * factor});
  };
  // A mere upper bound would fit any factor.
  return expected.least > 0 && std::ranges::any_of(std::array{1e-6, 1e-3, 1e3, 1e6}, fits);
}

struct Relation {
  const char* field;
  Figure found;
  /// With the value of `expected` for {}.
  const char* words;
  Figure expected;
};

std::optional<Problem> problem_of(const Row& row) {
  try {
    return asked_case(row).problem;
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

/// From one expert with rows to as many as can have some. Routing each row of a file would be slow.
Figure bytes_moved(Problem problem) {
  problem.routing = Routing::kEven;
  const double most = Traffic(problem).total();
  problem.experts = 1;
  return Range{most, Traffic(problem).total(), most};
}

/// Null unless it lies close by, as the rows of a case do, and was made with this one.
const Row* baseline_of(std::span<const Row> rows, std::size_t index) {
  constexpr std::size_t kReach = 32;
  const Row& row = rows[index];
  if (row.kernel == row.baseline) return &row;
  const Row* found = nullptr;
  for (std::size_t i = index - std::min(index, kReach); i < std::min(index + kReach, rows.size());
       ++i) {
    const Row& other = rows[i];
    if (other.kernel != row.baseline || other.n != row.n || other.m != row.m || other.k != row.k ||
        other.timestamp != row.timestamp || other.host != row.host || other.device != row.device ||
        case_key_of(other) != case_key_of(row))
      continue;
    if (found != nullptr) return nullptr;
    found = &other;
  }
  return found;
}

}  // namespace

std::optional<Contradiction> contradiction_in(std::span<const Row> rows, std::size_t index) {
  const Row& row = rows[index];
  const std::optional<Problem> problem = problem_of(row);
  const Figure flop = problem ? exactly(problem->flop()) : std::nullopt;
  const Figure bytes = problem ? bytes_moved(*problem) : std::nullopt;
  const Figure nanoseconds = about(row.time_ms) * exactly(1e6);
  const Figure gflops = about(row.gflops);
  const Figure peak_pct = about(row.peak_pct);
  const Row* baseline = row.speedup ? baseline_of(rows, index) : nullptr;
  // Another kernel's row may be that of another run in the same second, so only a gross miss
  // counts.
  const Figure between_runs = baseline == &row ? exactly(1) : Figure({1, 0.02, 50});
  const Figure speedup = baseline == nullptr
                             ? std::nullopt
                             : between_runs * about(baseline->time_ms) / about(row.time_ms);
  // The two shares of peak differ by the ratio of the rated clock to the row's.
  const Figure rated_mhz = row.peak_source == "user" ? std::nullopt : Figure({1500, 200, 5000});

  const auto relations = std::to_array<Relation>({
      {"flop", about(row.flop), "2·m·n·k·batch is {:.0f}", flop},
      {"gflops", gflops, "flop over time_ms is {:.6g}",
       (flop ? flop : about(row.flop)) / nanoseconds},
      {"gbytes_per_s", about(row.gbytes_per_s), "the matrices' bytes over time_ms are {:.6g}",
       bytes / nanoseconds},
      {"peak_pct", peak_pct, "gflops is {:.4g}% of peak_gflops",
       exactly(100) * gflops / about(row.peak_gflops)},
      {"peak_at_clock_pct", about(row.peak_at_clock_pct),
       "peak_pct and clock_mhz make it roughly {:.2g}",
       peak_pct * rated_mhz / about(row.clock_mhz)},
      {"gflops_per_w", about(row.gflops_per_w), "gflops over power_w is {:.4g}",
       gflops / about(row.power_w)},
      {"speedup", about(row.speedup), "the baseline's time_ms over this one is {:.4g}", speedup},
      {"worst_gflops", about(row.worst_gflops),
       "that is the slowest second's, and gflops is {:.6g}", at_most(gflops * Figure({1, 1, 2}))},
      {"rel_error", row.ok() ? about(row.rel_error) : std::nullopt,
       "the row is ok, and rel_error_limit is {}", at_most(about(row.rel_error_limit))},
      {"checked_pct", about(row.checked_pct), "all of C is {}%", at_most(exactly(100))},
  });
  std::optional<Contradiction> first;
  for (const auto& [field, found, words, expected] : relations) {
    if (!found || !expected || found->meets(*expected)) continue;
    Contradiction contradiction{fmt::format("{} is {}, but {}", field, found->value,
                                            fmt::format(fmt::runtime(words), expected->value))};
    contradiction.thousandfold = is_thousandfold(*found, *expected);
    if (contradiction.thousandfold) return contradiction;
    if (!first) first = contradiction;
  }
  return first;
}

}  // namespace gemmflops
