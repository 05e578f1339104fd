#include "measure/timing/choice.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "util/statistics.hpp"

namespace gemmflops {

bool sort_by_speed(Runner& runner, std::vector<Launcher>& candidates) {
  constexpr int kRounds = 5;
  constexpr double kNever = std::numeric_limits<double>::max();
  struct Entry {
    Launcher launcher;
    Recording recording{};
    std::vector<double> times{};
  };
  const auto usual = [](const Entry& entry) { return median(entry.times); };
  const auto time = [&](const Recording& of) { return runner.run_and_rest(*of.batch).seconds; };
  const auto has_time = [&] { return runner.spent_seconds < runner.job.method->max_seconds / 2; };
  const int launches = runner.launches_per_sample(time(runner.record(candidates[0].launch, 1)));

  std::vector<Entry> entries;
  for (const Launcher& candidate : candidates) {
    Entry& entry = entries.emplace_back(candidate);
    try {
      entry.recording = runner.record(candidate.launch, launches);
      entry.times.push_back(time(entry.recording));
    } catch (const std::runtime_error&) {
      if (!runner.device().usable()) throw;
      entry.times.push_back(kNever);
    }
    if (!has_time()) break;
  }
  for (int round = 1; round < kRounds && has_time(); ++round) {
    const double hopeless = 1.5 * usual(*std::ranges::min_element(entries, {}, usual));
    for (Entry& entry : entries) {
      const double best = std::ranges::min(entry.times);
      if (best == kNever || (round > 1 && best > hopeless)) continue;
      entry.times.push_back(time(entry.recording));
    }
  }
  std::ranges::stable_sort(entries, {}, usual);
  std::ranges::transform(entries, candidates.begin(), &Entry::launcher);
  return entries.size() == candidates.size();
}

}  // namespace gemmflops
