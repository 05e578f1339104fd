#include "measure/check/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <set>

#include "measure/check/limits.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

/// Visits every tile of C once: the corners first, as edge bugs show there, then the rest in an
/// order whose every beginning is spread over the whole.
class TileWalk {
 public:
  explicit TileWalk(const Problem& problem)
      : across_(ceil_div<Index>(problem.n, kCheckTile)),
        per_matrix_(across_ * ceil_div<Index>(problem.m, kCheckTile)),
        count_(per_matrix_ * problem.batch),
        stride_(static_cast<Index>(static_cast<double>(count_) / std::numbers::phi)) {
    while (std::gcd(stride_, count_) != 1) ++stride_;
    for (const Index first : {Index{0}, count_ - per_matrix_}) {
      corners_.insert(
          {first, first + across_ - 1, first + per_matrix_ - across_, first + per_matrix_ - 1});
    }
  }

  /// All the corners and up to `most` others at first; empty at the end.
  std::vector<Tile> next(Index most) {
    std::vector<Tile> tiles;
    if (steps_ == 0) {
      for (const Index corner : corners_) tiles.push_back(tile_at(corner));
    }
    for (; steps_ < count_ && std::ssize(tiles) < most + 8; ++steps_) {
      position_ = (position_ + stride_) % count_;
      if (!corners_.contains(position_)) tiles.push_back(tile_at(position_));
    }
    return tiles;
  }

 private:
  [[nodiscard]] Tile tile_at(Index number) const {
    return {number / per_matrix_, number % per_matrix_ / across_ * kCheckTile,
            number % across_ * kCheckTile};
  }

  Index across_;
  Index per_matrix_;
  Index count_;
  Index stride_;
  std::set<Index> corners_;
  Index position_ = 0;
  Index steps_ = 0;
};

Tally compare_within(Device& device, const Comparison& comparison, const CheckEffort& effort) {
  constexpr Index kMostTilesAtOnce = 1 << 16;
  constexpr double kLongestPartSeconds = 5;
  // Fewer tiles than this leave processors idle, and would misjudge the pace.
  const Index least = Index{2} * device.info().processors;
  const Stopwatch stopwatch;
  TileWalk walk(comparison.problem);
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

std::string position_of(const Problem& problem, Index index) {
  const Index row = index / problem.n;
  return fmt::format("C[{}, {}]{}", row % problem.m, index % problem.n,
                     problem.batch > 1 ? fmt::format(" of matrix {}", row / problem.m) : "");
}

Verdict verify_launch(const Workload& workload, const Operands& operands, const Limits& limits,
                      const CheckEffort& effort) {
  const Problem& problem = workload.problem();
  const Index elements = problem.c_elements();
  Verdict verdict;
  verdict.rel_error_limit = limits.whole;
  if (const std::optional<Index> distance = workload.find_stray_write(operands.c)) {
    verdict.fault = fmt::format("it wrote outside C, at byte {} {}", std::abs(*distance),
                                *distance > 0 ? "past its end" : "before its start");
    return verdict;
  }
  if (const std::optional<Index> index =
          workload.device().find_non_result(operands.c, describe(problem.dtype).output, elements)) {
    verdict.fault = position_of(problem, *index) + " is NaN, infinite or was never written";
    return verdict;
  }

  const Tally tally = compare_within(
      workload.device(), {with_rounded_factors(problem), operands, limits.expected_rms}, effort);
  const auto checked = static_cast<double>(tally.elements);
  const double error = std::sqrt(tally.error_squares / std::max(tally.reference_squares, checked));
  if (std::isfinite(error)) verdict.rel_error = error;
  verdict.checked_pct = 100 * checked / static_cast<double>(elements);
  // Written so that a NaN fails.
  const bool whole_passes = error <= limits.whole;
  if (whole_passes && tally.worst_error <= limits.element) return verdict;
  verdict.fault = fmt::format(
      "{} is {:.9g} and should be {:.9g}; {} error is {:.2g} and the limit {:.2g}",
      position_of(problem, tally.worst_index), tally.worst_value, tally.worst_reference,
      whole_passes ? "its" : "the whole matrix's", whole_passes ? tally.worst_error : error,
      whole_passes ? limits.element : limits.whole);
  return verdict;
}

}  // namespace

Verdict verify_batch(Workload& workload, int launches, Fill fill, const CheckEffort& effort) {
  const Limits limits = error_limits(workload.problem(), fill);
  // A reference made from damaged inputs would agree with a result made from them.
  if (workload.restore_inputs()) {
    return {kInputsChanged, std::nullopt, limits.whole, std::nullopt};
  }
  const std::vector<Operands> operands = workload.operands(launches);
  const Operands& last = operands.back();
  // Short of memory for copies, a later launch has written over the first one's C.
  const Operands& first =
      *std::ranges::find(operands | std::views::reverse, operands.front().c, &Operands::c);

  Verdict verdict = verify_launch(workload, first, limits, effort);
  if (verdict.fault || &first == &last) return verdict;
  Verdict of_last = verify_launch(workload, last, limits, effort);
  if (of_last.fault) return of_last;
  verdict.rel_error = std::max(verdict.rel_error, of_last.rel_error);
  verdict.checked_pct = std::min(verdict.checked_pct, of_last.checked_pct);
  return verdict;
}

}  // namespace gemmflops
