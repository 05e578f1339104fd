#include "core/row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "core/environment.hpp"
#include "core/version.hpp"

namespace gemmflops {
namespace {

Text utc_timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  std::array<char, 32> text{};
  if (gmtime_r(&now, &utc) == nullptr ||
      std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &utc) == 0) {
    return std::nullopt;
  }
  return text.data();
}

/// The length in front keeps one text from passing for several.
template <class... Values>
std::string joined_key(const std::optional<Values>&... values) {
  std::string key;
  const auto add = [&](const std::string& text) { key += fmt::format("{}:{}", text.size(), text); };
  (add(values ? fmt::to_string(*values) : ""), ...);
  return key;
}

}  // namespace

const Field* find_field(std::string_view name) {
  const auto* found = std::ranges::find(kFields, name, &Field::name);
  return found == kFields.end() ? nullptr : found;
}

Row asked_row(const Case& job, const Text& kernel) {
  const Problem& problem = job.problem;
  Row row;
  row.label = job.label;
  row.kernel = kernel;
  row.dtype = name_of(problem.dtype);
  row.layout = name_of(problem.layout);
  row.m = problem.m;
  row.n = problem.n;
  row.k = problem.k;
  row.batch = problem.batch;
  row.alpha = problem.alpha;
  row.beta = problem.beta;
  row.fill = name_of(job.fill);
  row.seed = job.seed;
  row.cache = name_of(job.cache);
  row.sustain_s = job.method->sustain_seconds;
  row.mode = row.sustain_s ? "sustained" : "burst";
  row.calls = job.calls;
  row.flop = flop_of(row);
  return row;
}

Row row_for(const Case& job, const Text& kernel) {
  Row row = asked_row(job, kernel);
  row.timestamp = utc_timestamp();
  row.host = host_name();
  for (const Influence& influence : influences()) append_item(row.environment, influence.setting);
  row.version = kVersion;
  row.schema = kSchema;
  return row;
}

Integer flop_of(const Row& row) {
  std::int64_t flop = 2;
  for (const Integer& extent : {row.m, row.n, row.k, row.batch}) {
    if (!extent || __builtin_mul_overflow(flop, *extent, &flop)) return std::nullopt;
  }
  return flop;
}

std::string key_of(const Row& row) { return case_key_of(row) + joined_key(row.kernel); }

std::string case_key_of(const Row& row) {
  return joined_key(row.label, row.dtype, row.layout, row.m, row.n, row.k, row.batch, row.alpha,
                    row.beta, row.fill, row.seed, row.cache, row.mode, row.sustain_s);
}

std::string shape_in_words(const Row& row) {
  return fmt::format("{}×{}×{}", row.m.value_or(0), row.n.value_or(0), row.k.value_or(0));
}

std::string case_in_words(const Row& row) {
  std::string words =
      fmt::format("{}{} {} {}", row.label ? *row.label + ": " : "", row.dtype.value_or("?"),
                  row.layout.value_or("?"), shape_in_words(row));
  const auto add_unless = [&](const char* name, const auto& value, const auto& usual) {
    if (value && *value != usual) words += fmt::format(", {} {}", name, *value);
  };
  add_unless("batch", row.batch, 1);
  add_unless("alpha", row.alpha, 1);
  add_unless("beta", row.beta, 0);
  add_unless("fill", row.fill, name_of(Fill::kNormal));
  add_unless("seed", row.seed, kDefaultSeed);
  add_unless("cache", row.cache, name_of(Cache::kCold));
  if (row.sustain_s) words += fmt::format(", sustained {} s", *row.sustain_s);
  return words;
}

void append_item(Text& list, std::string_view item) {
  list = (list ? *list + "; " : "").append(item);
}

}  // namespace gemmflops
