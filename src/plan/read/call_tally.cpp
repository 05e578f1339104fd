#include "plan/read/call_tally.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/values.hpp"

namespace gemmflops {
namespace {

/// A product's line has about 700. The rest of a longer one is some other output.
constexpr std::size_t kMostLineBytes = 1 << 14;
/// Bounds what a damaged log can make us keep.
constexpr std::size_t kMostRemarks = 20;

/// `uniq -c` writes a count in at least seven columns, and a space. What a launcher puts in front,
/// such as "3: " or "0 ", is no count.
Index take_repeats(std::string_view& line) {
  constexpr std::size_t kCountWidth = 7;
  const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
  const std::size_t end = line.find_first_of(" \t", start);
  if (end == std::string_view::npos) return 1;
  const Index count = to_number<Index>(line.substr(start, end - start)).value_or(0);
  const std::string_view rest = trim(line.substr(end));
  // An editor may have taken the padding off, but then the call follows at once.
  const bool is_call = rest.starts_with('[') || rest.substr(0, rest.find(' ')).ends_with("-bench");
  if (count < 1 || (end < kCountWidth && !is_call)) return 1;
  line = rest;
  return count;
}

}  // namespace

void CallTally::take(std::size_t place, Index repeats, const ReadCall& read) {
  try {
    if (const std::optional<Call> call = read()) add(*call, repeats);
  } catch (const Unsupported& type) {
    foreign_calls_ += static_cast<std::size_t>(repeats);
    if (foreign_types_.size() < kMostRemarks) foreign_types_.emplace(type.what());
  } catch (const BadInput& error) {
    if (damaged_calls_ == 0)
      first_damage_ = fmt::format("{} {}: {:.200}", unit_, place, error.what());
    damaged_calls_ += static_cast<std::size_t>(repeats);
  }
  require_within_case_limit(static_cast<double>(list_.cases.size()));
}

void CallTally::add(const Call& call, Index repeats) {
  const Problem& p = call.problem;
  const auto [entry, added] =
      positions_.try_emplace(Key{{p.m, p.n, p.k, p.batch, p.lda, p.ldb, p.ldc, p.experts},
                                 p.alpha,
                                 p.beta,
                                 p.dtype,
                                 name_of(p.layout),
                                 name_of(p.epilogue),
                                 p.output,
                                 p.scale},
                             list_.cases.size());
  if (added) {
    list_.cases.push_back(
        {{.problem = p}, {"dtype", "layout", "m", "n", "k", "epilogue", "out_dtype", "scale"}});
  }
  std::optional<Index>& calls = list_.cases[entry->second].job.calls;
  const Index before = calls.value_or(0);
  calls = before + std::min(repeats, std::numeric_limits<Index>::max() - before);
  calls_ += static_cast<std::size_t>(repeats);
  for (const std::string& extra : call.extras) {
    if (extras_[entry->second].size() < kMostRemarks) extras_[entry->second].insert(extra);
  }
}

ShapeList CallTally::finish(const std::string& if_none) {
  if (foreign_calls_ > 0) {
    list_.warnings.push_back(fmt::format("left out {} in types that we don't have: {}",
                                         counted(foreign_calls_, "call"),
                                         fmt::join(foreign_types_, ", ")));
  }
  if (damaged_calls_ > 0) {
    list_.warnings.push_back(fmt::format("left out {} that can't be read; the first is on {}",
                                         counted(damaged_calls_, "call"), first_damage_));
  }
  if (list_.cases.empty()) {
    throw BadInput(list_.warnings.empty()
                       ? if_none
                       : "it has no product that we can run: " + list_.warnings[0]);
  }
  std::set<std::string> all_extras;
  for (const auto& [position, extras] : extras_) {
    list_.cases[position].job.caveat =
        fmt::format("measured without what the logged call has: {}", fmt::join(extras, ", "));
    if (all_extras.size() < kMostRemarks) all_extras.insert(extras.begin(), extras.end());
  }
  list_.notices.push_back(fmt::format("{} of {}, given here in row-major terms",
                                      counted(calls_, "call"),
                                      counted(list_.cases.size(), "product")));
  if (!extras_.empty()) {
    list_.notices.push_back(fmt::format("{} of them will be measured without: {}", extras_.size(),
                                        fmt::join(all_extras, ", ")));
  }
  return std::move(list_);
}

ShapeList tally_lines(const NextChunk& next_chunk,
                      const std::function<std::optional<Call>(std::string_view line)>& read) {
  CallTally tally("line");
  std::size_t number = 1;
  const auto take = [&](std::string_view given) {
    // A log that was copied from a web page has no-break spaces.
    const std::string plain = replace_all(std::string(given), "\u00a0", " ");
    std::string_view text = plain;
    const Index repeats = take_repeats(text);
    tally.take(number, repeats, [&] { return read(text); });
  };
  std::string line;
  // A program's progress bar, in the same file, ends its lines with a carriage return.
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  for (std::string_view chunk = next_chunk(); !chunk.empty(); chunk = next_chunk()) {
    while (true) {
      const auto end =
          static_cast<std::size_t>(std::ranges::find_if(chunk, ends_line) - chunk.begin());
      line += chunk.substr(0, std::min(end, kMostLineBytes - line.size()));
      if (end == chunk.size()) break;
      if (!line.empty()) take(line);
      if (chunk[end] == '\n') ++number;
      line.clear();
      chunk.remove_prefix(end + 1);
    }
  }
  if (!line.empty()) take(line);
  take("");
  return tally.finish(kNeitherTableNorLog);
}

}  // namespace gemmflops
