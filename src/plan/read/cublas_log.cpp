// A log can be gigabytes of a few products, so only the distinct ones are kept.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/values.hpp"
#include "plan/read/cublas_call.hpp"
#include "plan/read/shape_list.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// A product's line has about 700. The rest of a longer one is some other output.
constexpr std::size_t kMostLineBytes = 1 << 14;
/// Bounds what a damaged log can make us keep.
constexpr std::size_t kMostRemarks = 20;

/// All that a log can say of a product.
auto key_of(const Problem& p) {
  return std::tuple(p.m, p.n, p.k, p.batch, p.beta, p.dtype, name_of(p.layout), name_of(p.epilogue),
                    p.output, p.scale, p.lda, p.ldb, p.ldc);
}

class LogReader {
 public:
  void count_line() { ++lines_; }

  void take_line(std::string_view line) {
    try {
      if (const std::optional<CublasCall> call = parse_cublas_call(line)) add(*call);
    } catch (const Unsupported& type) {
      ++foreign_calls_;
      if (foreign_types_.size() < kMostRemarks) foreign_types_.emplace(type.what());
    } catch (const BadInput& error) {
      if (damaged_lines_++ == 0)
        first_damage_ = fmt::format("line {}: {:.200}", lines_, error.what());
    }
    require_within_case_limit(static_cast<double>(list_.cases.size()));
  }

  ShapeList finish() {
    if (foreign_calls_ > 0) {
      list_.warnings.push_back(fmt::format("left out {} in types that we don't have: {}",
                                           counted(foreign_calls_, "call"),
                                           fmt::join(foreign_types_, ", ")));
    }
    if (damaged_lines_ > 0) {
      list_.warnings.push_back(fmt::format("left out {} that can't be read; the first is on {}",
                                           counted(damaged_lines_, "call"), first_damage_));
    }
    if (list_.cases.empty()) {
      throw BadInput(list_.warnings.empty()
                         ? kNeitherTableNorLog
                         : "the log has no product that we can run: " + list_.warnings[0]);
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

 private:
  void add(const CublasCall& call) {
    const Problem& problem = call.problem;
    const auto [entry, added] = positions_.try_emplace(key_of(problem), list_.cases.size());
    if (added) {
      list_.cases.push_back({{.problem = problem},
                             {"dtype", "layout", "m", "n", "k", "epilogue", "out_dtype", "scale"}});
    }
    std::optional<Index>& calls = list_.cases[entry->second].job.calls;
    calls = calls.value_or(0) + 1;
    ++calls_;
    for (const std::string& extra : call.extras) {
      if (extras_[entry->second].size() < kMostRemarks) extras_[entry->second].insert(extra);
    }
  }

  ShapeList list_;
  std::map<decltype(key_of(Problem{})), std::size_t> positions_;
  std::map<std::size_t, std::set<std::string>> extras_;
  std::size_t lines_ = 1;
  std::size_t calls_ = 0;
  std::size_t foreign_calls_ = 0;
  std::set<std::string> foreign_types_;
  std::size_t damaged_lines_ = 0;
  std::string first_damage_;
};

}  // namespace

ShapeList read_cublas_log(const std::function<std::string_view()>& next_chunk) {
  LogReader reader;
  std::string line;
  // A program's progress bar, in the same file, ends its lines with a carriage return.
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  for (std::string_view chunk = next_chunk(); !chunk.empty(); chunk = next_chunk()) {
    while (true) {
      const auto end =
          static_cast<std::size_t>(std::ranges::find_if(chunk, ends_line) - chunk.begin());
      line += chunk.substr(0, std::min(end, kMostLineBytes - line.size()));
      if (end == chunk.size()) break;
      reader.take_line(line);
      if (chunk[end] == '\n') reader.count_line();
      line.clear();
      chunk.remove_prefix(end + 1);
    }
  }
  reader.take_line(line);
  return reader.finish();
}

}  // namespace gemmflops
