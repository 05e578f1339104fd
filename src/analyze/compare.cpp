#include "analyze/compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "util/groups.hpp"
#include "util/statistics.hpp"

namespace gemmflops {
namespace {

using Rows = std::span<const Row>;
using RowList = std::vector<const Row*>;
/// The old file's rows, and the new one's.
using Sides = std::array<RowList, 2>;

/// A single sample says nothing of its own noise.
constexpr double kUnknownNoisePct = 10;
/// Another order of summing moves the error several times over; a narrower type, hundreds.
constexpr double kMarkedLoss = 10;
/// An error this far under its limit is luck, and no standard to hold a later one to.
constexpr double kNegligibleShareOfLimit = 1e-3;

Repeats summarise(const RowList& rows) {
  Repeats repeats;
  if (rows.empty()) return repeats;
  repeats.row = std::ranges::max(
      rows, {}, [](const Row* row) { return std::pair(row->is_fault(), row->ok()); });
  if (!repeats.row->ok()) return repeats;
  std::vector<double> times;
  std::vector<double> noises;
  std::vector<double> errors;
  repeats.disturbed = std::ranges::none_of(
      rows, [](const Row* row) { return row->time_ms > 0 && !row->time_is_disturbed(); });
  for (const Row* row : rows) {
    if (row->rel_error) errors.push_back(*row->rel_error);
    if (!row->ok() || row->time_ms <= 0 || row->time_is_disturbed() != repeats.disturbed) continue;
    times.push_back(row->time_ms.value_or(0));
    noises.push_back(row->noise_pct.value_or(kUnknownNoisePct));
  }
  if (!errors.empty()) repeats.rel_error = median(errors);
  if (times.empty()) return repeats;
  repeats.time_ms = median(times);
  repeats.noise_pct = std::max(median(noises), 100 * relative_spread(times));
  return repeats;
}

bool lost_accuracy(const Repeats& before, const Repeats& after) {
  const double negligible = kNegligibleShareOfLimit * after.row->rel_error_limit.value_or(0);
  return before.rel_error &&
         after.rel_error > kMarkedLoss * std::max(*before.rel_error, negligible);
}

Change classify(const RowChange& pair, double tolerance_pct) {
  const Row* before = pair.before.row;
  const Row* after = pair.after.row;
  if (after == nullptr) return Change::kMissing;
  if (after->is_fault() || (before != nullptr && before->ok() && !after->ok()))
    return Change::kBroken;
  if (before == nullptr) return Change::kNew;
  if (!before->ok()) return after->ok() ? Change::kFixed : Change::kSame;
  if (lost_accuracy(pair.before, pair.after)) return Change::kLessAccurate;
  if (!pair.speedup) return pair.before.time_ms ? Change::kMissing : Change::kSame;

  const double change_pct = 100 * (std::max(*pair.speedup, 1 / *pair.speedup) - 1);
  if (change_pct > tolerance_pct && change_pct > pair.noise_pct) {
    // Other work only adds time, so it can explain the slower side alone.
    if ((*pair.speedup > 1 ? pair.before : pair.after).disturbed) return Change::kDisturbed;
    return *pair.speedup > 1 ? Change::kFaster : Change::kSlower;
  }
  if (pair.noise_pct <= tolerance_pct) return Change::kSame;
  return pair.before.disturbed || pair.after.disturbed ? Change::kDisturbed : Change::kNoisy;
}

std::set<std::string> values_of(Rows rows, const char* name) {
  const Field& field = *find_field(name);
  std::set<std::string> values;
  for (const Row& row : rows) values.insert(field.text(row));
  values.erase("");
  return values;
}

std::string in_words(const std::set<std::string>& values) {
  constexpr std::size_t kMostNamed = 4;
  if (values.size() > kMostNamed) return fmt::format("{} different ones", values.size());
  return values.empty() ? "none" : fmt::to_string(fmt::join(values, "; "));
}

std::vector<SetupChange> setup_changes(Rows before, Rows after) {
  std::vector<SetupChange> changes;
  for (const char* name :
       {"host", "device_name", "device_uuid", "processors", "power_limit_w", "driver", "cuda",
        "blas", "environment", "version", "plugin_flags", "plugin_digest"}) {
    const auto old_values = values_of(before, name);
    const auto new_values = values_of(after, name);
    if (old_values != new_values)
      changes.push_back({name, in_words(old_values), in_words(new_values)});
  }
  return changes;
}

std::vector<Sides> divided_by(Text Row::* member, const Sides& sides) {
  Groups<Sides> groups;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const Row* row : sides[side]) groups[(row->*member).value_or("")][side].push_back(row);
  }
  return std::move(groups.values());
}

/// Two builds of a plugin are no repeats. Each in the new file is held against itself or, if the
/// old file lacks it, against the latest there. An old one that only gave way to others is left
/// out.
std::vector<Sides> pair_builds(const Sides& sides) {
  const auto has_several_flags = [](const RowList& rows) {
    return std::ranges::any_of(
        rows, [&](const Row* row) { return row->plugin_flags != rows[0]->plugin_flags; });
  };
  std::vector<Sides> pairs;
  // As with hosts, flags keep rows apart only where a file holds several.
  for (const Sides& alike : std::ranges::any_of(sides, has_several_flags)
                                ? divided_by(&Row::plugin_flags, sides)
                                : std::vector{sides}) {
    RowList latest = alike[0];
    if (!latest.empty()) {
      const Row* last = std::ranges::max(std::views::reverse(alike[0]), {}, &Row::timestamp);
      std::erase_if(latest,
                    [&](const Row* row) { return row->plugin_digest != last->plugin_digest; });
    }
    if (alike[1].empty()) pairs.push_back({latest, {}});
    for (const auto& [before, after] : divided_by(&Row::plugin_digest, alike)) {
      if (!after.empty()) pairs.push_back({before.empty() ? latest : before, after});
    }
  }
  return pairs;
}

RowChange change_between(const Sides& sides, double tolerance_pct) {
  RowChange pair;
  pair.before = summarise(sides[0]);
  pair.after = summarise(sides[1]);
  if (pair.before.time_ms && pair.after.time_ms) {
    pair.speedup = *pair.before.time_ms / *pair.after.time_ms;
    // The samples' own spread, and not their median's: drift between runs doesn't average out.
    pair.noise_pct = std::hypot(pair.before.noise_pct, pair.after.noise_pct);
  }
  pair.change = classify(pair, tolerance_pct);
  return pair;
}

}  // namespace

bool RowChange::fails(bool strict) const {
  return change == Change::kSlower || change == Change::kLessAccurate ||
         change == Change::kBroken || change == Change::kMissing ||
         (strict && (change == Change::kNoisy || change == Change::kDisturbed));
}

Changes compare_rows(Rows before, Rows after, double tolerance_pct) {
  const auto has_several = [&](const char* name) {
    return values_of(before, name).size() > 1 || values_of(after, name).size() > 1;
  };
  const bool by_host = has_several("host");
  const bool by_device = has_several("device");
  Groups<Sides> groups;
  for (const auto& [side, rows] : {std::pair{0U, before}, {1U, after}}) {
    for (const Row& row : rows) {
      // A device that failed in the old run asked for nothing that the new one could have.
      if (side == 0 && !row.kernel) continue;
      groups[fmt::format("{}{}\n{}", key_of(row), by_host ? row.host.value_or("") : "",
                         by_device ? row.device.value_or("") : "")][side]
          .push_back(&row);
    }
  }

  Changes changes{setup_changes(before, after), {}};
  for (const auto& sides : groups.values()) {
    for (const Sides& builds : pair_builds(sides))
      changes.rows.push_back(change_between(builds, tolerance_pct));
  }
  return changes;
}

}  // namespace gemmflops
