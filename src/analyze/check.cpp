#include "analyze/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analyze/hosts.hpp"
#include "core/power_cap.hpp"
#include "util/groups.hpp"
#include "util/statistics.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

struct Card {
  std::vector<const Row*> rows;
  /// By model and key. Disturbed rows are here only for want of others.
  std::map<std::string, std::vector<const Row*>> timed;

  [[nodiscard]] bool measured() const { return std::ranges::any_of(rows, &Row::ok); }
};

using Medians = std::unordered_map<std::string, double>;

/// CPUs of one model differ in the cores that they were given. A GPU that lacks SMs is at fault.
std::string peer_key(const Row& row) {
  return fmt::format("{}{}\n{}\n{}", key_of(row), row.plugin_digest.value_or(""),
                     row.device_name.value_or(""),
                     row.device == "cpu" ? row.processors.value_or(0) : 0);
}

void add_preferring_undisturbed(std::vector<const Row*>& rows, const Row& row) {
  if (!rows.empty() && rows[0]->time_is_disturbed() != row.time_is_disturbed()) {
    if (row.time_is_disturbed()) return;
    rows.clear();
  }
  rows.push_back(&row);
}

double median_gflops(const std::vector<const Row*>& rows) {
  std::vector<double> speeds(rows.size());
  std::ranges::transform(rows, speeds.begin(),
                         [](const Row* row) { return row->gflops.value_or(0); });
  return median(speeds);
}

std::string work_in_words(const Row& row) {
  return fmt::format("{} on {}", row.kernel.value_or("?"), case_in_words(row));
}

/// Among the rows that were disturbed, or among those that were not.
Text slowness(const Card& card, const Medians& medians, double tolerance_pct, bool disturbed) {
  for (const Row* row : card.rows) {
    if (!disturbed && row->status == status::kTooSlow && medians.contains(peer_key(*row))) {
      return fmt::format("too slow to time, unlike others of its model ({})", work_in_words(*row));
    }
  }
  Text words;
  double lowest = 1 - tolerance_pct / 100;
  for (const auto& [key, rows] : card.timed) {
    if (rows[0]->time_is_disturbed() != disturbed) continue;
    const double own = median_gflops(rows);
    const double usual = medians.at(key);
    if (own / usual >= lowest) continue;
    lowest = own / usual;
    words = fmt::format("{} GFLOPS, {:.0f}% under its model's median of {} ({})", figure(own),
                        100 * (1 - lowest), figure(usual), work_in_words(*rows[0]));
  }
  return words;
}

/// At its own power cap, a card answers only for what it does with the clock that is left to it.
Real share_for_floor(const Row& row) {
  return ran_at_its_own_power_cap(row) && row.peak_source != "user"
             ? std::max(row.peak_pct, row.peak_at_clock_pct)
             : row.peak_pct;
}

/// A card is held to its best row of each arithmetic: a small case or a naive kernel is no fault.
Text shortfall(const Card& card, double floor_pct, bool disturbed) {
  std::map<std::pair<Text, Text>, const Row*> best;
  for (const Row* row : card.rows) {
    if (!row->ok()) continue;
    const Row*& chosen = best[{row->math, row->mode}];
    if (chosen == nullptr || share_for_floor(*row) > share_for_floor(*chosen)) chosen = row;
  }
  for (const auto& [kind, row] : best) {
    if (row->time_is_disturbed() != disturbed) continue;
    if (!row->peak_pct) {
      return row->gflops ? "it may be healthy, but has no known peak to hold against the floor; "
                           "measure with --peak, or leave out --min-peak-pct"
                         : "no share of peak to hold against the floor; measure without --once";
    }
    if (share_for_floor(*row) < floor_pct) {
      return fmt::format("{:.1f}% of peak at best, under the floor of {}% ({})", *row->peak_pct,
                         floor_pct, work_in_words(*row));
    }
  }
  return std::nullopt;
}

bool was_slowed_by_fault(const Row* row) {
  const std::string reasons = row->throttle.value_or("");
  return std::ranges::any_of(
      std::array{"thermal", "power_brake", "hw_slowdown"},
      [&](const char* reason) { return reasons.find(reason) != std::string::npos; });
}

void examine(const Card& card, const Medians& medians, const Standards& standards,
             std::vector<Finding>& findings) {
  const Row& first = *card.rows[0];
  const auto add = [&](const char* kind, const Text& message) {
    if (message) findings.push_back({kind, *message, first.host, first.device, first.device_uuid});
  };
  for (const char* fault : {status::kWrong, status::kError}) {
    const auto row = std::ranges::find(card.rows, Text(fault), &Row::status);
    if (row == card.rows.end()) continue;
    add(fault, ((*row)->kernel ? work_in_words(**row) + ": " : "") +
                   (*row)->reason.value_or("no reason given"));
  }
  if (!card.measured() && std::ranges::none_of(card.rows, &Row::is_fault)) {
    add("unmeasured", "no row is ok: " + first.reason.value_or("no reason given"));
  }
  const auto under_floor = [&](bool disturbed) {
    return standards.min_peak_pct ? shortfall(card, *standards.min_peak_pct, disturbed) : Text();
  };
  add("slow", slowness(card, medians, standards.tolerance_pct, false));
  add("under_floor", under_floor(false));
  const Text slow = slowness(card, medians, standards.tolerance_pct, true);
  if (const Text low = slow ? slow : under_floor(true)) {
    add("disturbed", "it was busy with other work, so it may be healthy; it read " + *low);
  }
  if (const auto row = std::ranges::find_if(card.rows, was_slowed_by_fault);
      row != card.rows.end()) {
    add("throttled", fmt::format("slowed by {}{}", (*row)->throttle.value_or(""),
                                 (*row)->temperature_c
                                     ? fmt::format(", at {} °C", (*row)->temperature_c.value_or(0))
                                     : ""));
  }
}

}  // namespace

Health check_rows(std::span<const Row> rows, const Standards& standards) {
  Groups<Card> cards;
  for (const Row& row : rows) {
    // Jobs that each see one card all call it 0.
    Card& card = cards[fmt::format("{}\n{}", row.host.value_or(""),
                                   row.device_uuid.value_or(row.device.value_or("")))];
    card.rows.push_back(&row);
    if (row.ok() && row.gflops > 0) add_preferring_undisturbed(card.timed[peer_key(row)], row);
  }
  // Disturbed cards set the standard only where all are.
  std::unordered_map<std::string, std::array<std::vector<double>, 2>> peers;
  for (const Card& card : cards.values()) {
    for (const auto& [key, timed] : card.timed) {
      peers[key][timed[0]->time_is_disturbed() ? 1 : 0].push_back(median_gflops(timed));
    }
  }
  Medians medians;
  for (const auto& [key, speeds] : peers) medians[key] = median(speeds[speeds[0].empty() ? 1 : 0]);

  const bool has_gpus =
      std::ranges::any_of(rows, [](const Row& row) { return row.device != "cpu"; });
  Health health;
  health.disturbed_rows =
      static_cast<std::size_t>(std::ranges::count_if(rows, &Row::time_is_disturbed));
  std::map<std::string, bool> hosts;
  for (const Card& card : cards.values()) {
    examine(card, medians, standards, health.findings);
    const bool counts = card.measured() && !(has_gpus && card.rows[0]->device == "cpu");
    hosts[lower_case(card.rows[0]->host.value_or(""))] |= counts;
    health.cards += counts ? 1 : 0;
  }
  for (const auto& [host, measured] : hosts) health.hosts += measured ? 1 : 0;
  const HostMatcher matcher(hosts, standards.hosts, standards.own_host);
  for (const std::string& host : standards.hosts) {
    if (matcher.measured(host)) continue;
    health.findings.push_back(
        {"host",
         matcher.why_unmatched(host).value_or(has_gpus ? "no ok row from a GPU" : "no ok row"),
         host});
  }
  if (static_cast<Index>(health.cards) < standards.expected_cards) {
    health.findings.push_back({"count", fmt::format("{} with an ok row, and --expect is {}",
                                                    counted(health.cards, "card"),
                                                    standards.expected_cards.value_or(0))});
  }
  return health;
}

}  // namespace gemmflops
