#include "core/row.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>

#include "core/axes.hpp"
#include "core/environment.hpp"
#include "core/version.hpp"
#include "util/text.hpp"

namespace gemmflops {

std::string Field::text(const Row& row) const {
  return std::visit([&](auto own) { return row.*own ? fmt::to_string(*(row.*own)) : ""; }, member);
}

const Field* find_field(std::string_view name) {
  const auto* found = std::ranges::find(kFields, name, &Field::name);
  return found == kFields.end() ? nullptr : found;
}

const std::vector<const Field*>& asked_fields() {
  static const std::vector<const Field*> kAsked = [] {
    std::vector fields{find_field("kernel"), find_field("mode"), find_field("sustain_s")};
    for (const Axis& axis : axes()) fields.push_back(axis.field);
    std::ranges::sort(fields);
    return fields;
  }();
  return kAsked;
}

Row asked_row(const Case& job, const Text& kernel) {
  Row row;
  for (const Axis& axis : axes()) axis.print(job, row);
  row.kernel = kernel;
  row.sustain_s = job.method->sustain_seconds;
  row.mode = row.sustain_s ? "sustained" : "burst";
  row.calls = job.calls;
  row.scenario = job.scenario;
  if (const std::optional<Resize>& resize = job.resize) {
    row.resizes = resize->key;
    row.resized_from = resize->from;
    row.resized_to = resize->to;
    row.replaces = fmt::to_string(fmt::join(resize->replaces, "x"));
  }
  row.flop = flop_of(row);
  return row;
}

Row row_for(const Case& job, const Text& kernel) {
  Row row = asked_row(job, kernel);
  row.timestamp = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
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

std::string key_of(const Row& row) { return case_key_of(row) + row.kernel.value_or("") + '\0'; }

std::string case_key_of(const Row& row) {
  std::string key;
  for (const Field* field : asked_fields()) {
    if (field->name != "kernel") key += field->text(row) + '\0';
  }
  // A padded case may have the shape of another.
  return row.replaces ? key + *row.replaces + row.resizes.value_or("") + '\0' : key;
}

std::string shape_in_words(const Row& row) {
  return fmt::format("{}×{}×{}", row.m.value_or(0), row.n.value_or(0), row.k.value_or(0));
}

std::string case_in_words(const Row& row) {
  std::string words =
      fmt::format("{}{} {} {}", row.label ? *row.label + ": " : "", row.dtype.value_or("?"),
                  row.layout.value_or("?"), shape_in_words(row));
  const Row defaults = defaults_for(row);
  for (const Axis& axis : axes()) {
    if (axis.role == Axis::kDetail && axis.field->text(row) != axis.field->text(defaults))
      words += axis.in_words(row, Axis::kNamed);
  }
  if (row.sustain_s) words += fmt::format(", sustained {} s", *row.sustain_s);
  return words;
}

std::string too_slow_reason(double launch_seconds, double max_seconds) {
  return fmt::format("one launch would take about {}; --max-time is {}",
                     seconds_in_words(launch_seconds), seconds_in_words(max_seconds));
}

bool was_too_slow_for(const Row& row, double max_seconds) {
  return row.reason.value_or("").ends_with("--max-time is " + seconds_in_words(max_seconds));
}

void append_item(Text& list, std::string_view item) {
  list = (list ? *list + "; " : "").append(item);
}

}  // namespace gemmflops
