#include "measure/check/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/row.hpp"
#include "measure/check/chance.hpp"
#include "measure/check/limits.hpp"
#include "measure/check/tiles.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

Tally compare_within(const Workload& workload, const Comparison& comparison,
                     const CheckEffort& effort) {
  Device& device = workload.device();
  constexpr Index kMostTilesAtOnce = 1 << 16;
  constexpr double kLongestPartSeconds = 5;
  // Fewer tiles than this leave processors idle, and would misjudge the pace.
  const Index least = Index{2} * device.info().processors;
  const Stopwatch stopwatch;
  TileWalk walk(comparison.problem, workload.offsets());
  Tally total{};
  Index done = 0;
  for (std::vector<Tile> tiles = walk.next(least); !tiles.empty();) {
    effort.still_alive();
    total.merge(device.compare(comparison, tiles));
    done += std::ssize(tiles);
    const double spent = stopwatch.seconds();
    if (spent >= effort.seconds) break;
    const double affordable =
        static_cast<double>(done) / spent * std::min(effort.seconds - spent, kLongestPartSeconds);
    tiles = walk.next(std::clamp(static_cast<Index>(affordable), least, kMostTilesAtOnce));
  }
  return total;
}

Element element_at(const Problem& problem, Index index) {
  const Index row = index / problem.c_stride();
  return {row / problem.m, row % problem.m, index % problem.c_stride()};
}

Text stray_write(const Workload& workload, const void* c) {
  const std::optional<Index> distance = workload.find_stray_write(c);
  if (!distance) return std::nullopt;
  return fmt::format("it wrote outside C, at byte {} {}", std::abs(*distance),
                     *distance > 0 ? "past its end" : "before its start");
}

/// `compare` gives the tally of whichever tiles it picks.
Verdict verify_launch(const Workload& workload, const Operands& operands, const Limits& limits,
                      const std::function<Tally(const Comparison&)>& compare) {
  const Problem& problem = workload.problem();
  Verdict verdict{.rel_error_limit = limits.whole};
  if (const std::optional<Index> index = workload.device().find_unsound(operands.c, problem.c())) {
    const Element element = element_at(problem, *index);
    verdict.fault =
        element.column < problem.n
            ? position_of(problem, element) + " is NaN, infinite or was never written"
            : "it wrote into a gap between C's rows, at " + position_of(problem, element);
    return verdict;
  }

  const Tally tally = compare({with_rounded_factors(problem), operands, limits.expectation});
  const auto checked = static_cast<double>(tally.elements);
  const double error = std::sqrt(tally.error_squares / std::max(tally.reference_squares, checked));
  if (std::isfinite(error)) verdict.rel_error = error;
  verdict.checked_pct = 100 * checked / static_cast<double>(problem.c_elements());
  // Written so that a NaN fails.
  const bool whole_passes = error <= limits.whole;
  if (whole_passes && tally.worst_error <= limits.element) return verdict;
  verdict.fault = fmt::format(
      "{} is {:.9g} and should be {:.9g}; {} error is {:.2g} and the limit {:.2g}",
      position_of(problem, element_at(problem, tally.worst_index)), tally.worst_value,
      tally.worst_reference, whole_passes ? "its" : "the whole matrix's",
      whole_passes ? tally.worst_error : error, whole_passes ? limits.element : limits.whole);
  return verdict;
}

}  // namespace

std::string position_of(const Problem& problem, const Element& element) {
  return fmt::format("C[{}, {}]{}", element.row, element.column,
                     problem.batch > 1 ? fmt::format(" of matrix {}", element.matrix) : "");
}

Verdict verify_spot(const Workload& workload, const Operands& operands, const Element& spot) {
  Limits limits = error_limits(workload.problem(), workload.fill());
  // A tile at the edge can be a single element, whose error has no others to even it out.
  limits.whole = INFINITY;
  const Tile tile = tile_around(spot, workload.offsets());
  const auto compare = [&](const Comparison& comparison) {
    return workload.device().compare(comparison, std::span(&tile, 1));
  };
  return {verify_launch(workload, operands, limits, compare).fault};
}

Verdict verify_batch(Workload& workload, int launches, const CheckEffort& effort) {
  const Limits limits = error_limits(workload.problem(), workload.fill());
  const auto fault = [&](const Text& what) { return Verdict{what, std::nullopt, limits.whole}; };
  // A reference made from damaged inputs would agree with a result made from them.
  if (workload.restore_inputs()) return fault(kInputsChanged);
  const auto compare = [&](const Comparison& comparison) {
    return compare_within(workload, comparison, effort);
  };
  const Operands last = workload.operands(launches).back();
  std::vector<Operands> others = workload.lasting_operands(launches);
  std::vector<Operands> ends{others.front()};
  if (last.c != ends[0].c) ends.push_back(last);
  std::erase_if(others, [&](const Operands& of) { return of.c == ends[0].c || of.c == last.c; });

  Verdict verdict{std::nullopt, 0, limits.whole, 100};
  for (const Operands& operands : ends) {
    if (const Text stray = stray_write(workload, operands.c)) return fault(stray);
    Verdict own = verify_launch(workload, operands, limits, compare);
    if (own.fault) return own;
    verdict.rel_error = std::max(verdict.rel_error, own.rel_error);
    verdict.checked_pct = std::min(verdict.checked_pct, own.checked_pct);
  }

  std::ranges::shuffle(others, chance());
  others.resize(std::min(others.size(), static_cast<std::size_t>(effort.others)));
  const Stopwatch spent;
  for (const Operands& operands : others) {
    effort.still_alive();
    if (const Text stray = stray_write(workload, operands.c)) return fault(stray);
    if (const Text found = verify_spot(workload, operands, any_element(workload.problem())).fault) {
      return fault("in a launch within the timed batch, " + *found);
    }
    if (spent.seconds() > effort.seconds) break;
  }
  return verdict;
}

}  // namespace gemmflops
