#include "results/resume.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/candidate_name.hpp"
#include "core/environment.hpp"
#include "results/formats.hpp"
#include "results/saved_rows.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// Not if it lacks a time only through flags that have since changed.
bool answers(const Row& row, const Method& method) {
  if (row.status == status::kTooSlow) return was_too_slow_for(row, method.max_seconds);
  return !row.ok() || row.time_ms || method.once;
}

/// By the key of a row named "tuned:all".
using CandidateCounts = std::unordered_map<std::string, std::int64_t>;

void note_candidates(Row row, CandidateCounts& counts) {
  const std::optional<CandidateName> name = CandidateName::parse(row.kernel.value_or(""));
  if (!name || !row.candidates) return;
  row.kernel = CandidateName{name->kernel, std::nullopt}.text();
  counts[key_of(row)] = std::min(*row.candidates, CandidateName::kMostNumber);
}

/// With "tuned:1", "tuned:2" and so on for "tuned:all", where saved rows say how many there are.
std::vector<std::string> kernels_of(const Case& job, const CandidateCounts& counts) {
  if (counts.empty()) return job.method->kernels;
  std::vector<std::string> kernels;
  for (const std::string& kernel : job.method->kernels) {
    const auto count = counts.find(key_of(asked_row(job, kernel)));
    std::optional<CandidateName> name = CandidateName::parse(kernel);
    if (!name || count == counts.end() || count->second < 1) {
      add_once(kernels, kernel);
      continue;
    }
    for (name->number = 1; name->number <= count->second; ++*name->number)
      add_once(kernels, name->text());
  }
  return kernels;
}

}  // namespace

std::vector<Row> rows_to_resume(const std::vector<std::string>& files, bool shared) {
  if (std::ranges::none_of(files, holds_whole_rows, format_of_output)) {
    throw BadInput("--resume needs a file that holds whole rows; add -o FILE.json, .jsonl or .csv");
  }
  std::vector<Row> saved;
  for (const std::string& name : files) add_missing_rows(saved, saved_rows(name, !shared).rows);
  std::erase_if(saved, [host = host_name()](const Row& row) { return row.host != host; });
  return saved;
}

void take_finished(std::vector<Case>& cases, const std::string& device, const Builds& builds,
                   std::span<const Row> saved, std::vector<Row>& finished) {
  std::unordered_map<std::string, std::vector<const Row*>> unclaimed;
  CandidateCounts counts;
  for (const Row& row : saved) {
    const auto build = builds.find(row.kernel.value_or(""));
    if (build != builds.end() && row.plugin_digest != build->second.digest) continue;
    if (row.device != device) continue;
    unclaimed[key_of(row)].push_back(&row);
    if (row.candidates) note_candidates(row, counts);
  }
  std::erase_if(cases, [&](Case& next) {
    Method lacking = *next.method;
    lacking.kernels = kernels_of(next, counts);
    std::erase_if(lacking.kernels, [&](const std::string& kernel) {
      const auto rows = unclaimed.find(key_of(asked_row(next, kernel)));
      if (rows == unclaimed.end()) return false;
      // Another scenario's row has that one's calls, and would be missing from this one's total.
      const auto last =
          std::find_if(rows->second.rbegin(), rows->second.rend(), [&](const Row* row) {
            return !row->scenario || !next.scenario || row->scenario == next.scenario;
          });
      if (last == rows->second.rend() || !answers(**last, *next.method)) return false;
      finished.push_back(**last);
      rows->second.erase(std::next(last).base());
      return true;
    });
    if (lacking.kernels != next.method->kernels)
      next.method = std::make_shared<const Method>(lacking);
    return lacking.kernels.empty();
  });
}

SavedBaselines::SavedBaselines(std::span<const Row> resumed) {
  for (const Row& row : resumed) {
    if (row.time_ms && row.kernel == row.baseline)
      rows_[case_key_of(row) + row.device.value_or("")] = &row;
  }
}

void SavedBaselines::add_speedup(Row& row) const {
  if (rows_.empty() || row.speedup || !row.time_ms) return;
  const auto saved = rows_.find(case_key_of(row) + row.device.value_or(""));
  if (saved == rows_.end()) return;
  row.baseline = saved->second->kernel;
  row.speedup = rounded(saved->second->time_ms.value_or(0) / *row.time_ms, 7);
  append_item(row.notes, "its baseline was timed in an earlier run");
}

}  // namespace gemmflops
