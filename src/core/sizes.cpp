#include "core/values.hpp"

#include <fmt/format.h>

#include <string>

namespace gemmflops {
namespace {

void require_room(const std::vector<Index>& sizes, Index more) {
  if (std::ssize(sizes) + more > kMaxCases) {
    throw BadInput(fmt::format("more than the limit of {} cases; use a larger step", kMaxCases));
  }
}

void append_range(const std::vector<std::string_view>& parts, std::vector<Index>& sizes) {
  if (parts.size() > 3) throw BadInput("a range is FIRST:LAST, with an optional :STEP or :xFACTOR");
  const Index first = parse_size(parts[0]);
  const Index last = parse_size(parts[1]);
  if (first > last) {
    throw BadInput(fmt::format("the range is empty, as {0} is more than {1}; write {1}:{0}",
                               parts[0], parts[1]));
  }
  const std::string step_text = parts.size() == 3 ? lower_case(parts[2]) : "1";
  if (step_text == "0" || step_text == "x0" || step_text == "x1") {
    throw BadInput("the range never ends; use a step of 1 or more, or a factor of x2 or more");
  }
  if (step_text.starts_with('x')) {
    const Index factor = parse_size(step_text.substr(1));
    if (factor < 2) throw BadInput("the range never ends; use a factor of x2 or more");
    for (Index size = first; size <= last; size *= factor) sizes.push_back(size);
    return;
  }
  const Index step = parse_size(step_text);
  require_room(sizes, (last - first) / step + 1);
  for (Index size = first; size <= last; size += step) sizes.push_back(size);
}

}  // namespace

Index parse_size(std::string_view text) {
  text = trim(text);
  if (text.empty()) throw BadInput("a size is missing; write one such as 4096 or 4k");
  const bool in_units_of_1024 = text.ends_with('k') || text.ends_with('K');
  const std::string_view digits = text.substr(0, text.size() - (in_units_of_1024 ? 1 : 0));
  const bool negative = digits.starts_with('-') && all_digits(digits.substr(1));
  if (!negative && !all_digits(digits)) {
    throw BadInput(fmt::format("'{}' is not a whole number; write one such as 4096 or 4k", text));
  }
  if (negative || digits.find_first_not_of('0') == std::string_view::npos) {
    throw BadInput(fmt::format("{} is too small; sizes start at 1", text));
  }
  if (digits.starts_with('0')) {
    throw BadInput(fmt::format(
        "'{}' has a leading zero; a comma separates sizes, so write 4096 and not 4,096", text));
  }
  const Index unit = in_units_of_1024 ? 1024 : 1;
  const std::optional<Index> count = to_number<Index>(digits);
  if (!count || *count > kMaxExtent / unit) {
    throw BadInput(fmt::format("{} is too large; sizes end at {}", text, kMaxExtent));
  }
  return *count * unit;
}

std::vector<Index> parse_sizes(std::string_view text) {
  std::vector<Index> sizes;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> parts = split(item, ':');
    if (parts.size() == 1) {
      sizes.push_back(parse_size(item));
    } else {
      append_range(parts, sizes);
    }
  }
  require_room(sizes, 0);
  return sizes;
}

Problem parse_shape(std::string_view text) {
  // The text output prints shapes with a multiplication sign, and people paste them back.
  const std::string plain = replace_all(lower_case(text), "×", "x");
  const std::vector<std::string_view> parts = split(plain, 'x');
  if (parts.size() != 3) throw BadInput("a shape is MxNxK, such as 2048x50257x768");
  return {Dtype::kFp32, {}, parse_size(parts[0]), parse_size(parts[1]), parse_size(parts[2])};
}

void require_within_case_limit(double cases) {
  if (cases > kMaxCases) {
    throw BadInput(fmt::format(
        "that makes {:.0f} cases, more than the limit of {}; use larger steps or split the sweep",
        cases, kMaxCases));
  }
}

bool resembles_grouped_number(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 2 || parts[0].size() > 2 || parts[1].size() != 3) return false;
  const std::optional<Index> joined = to_number<Index>(std::string(parts[0]).append(parts[1]));
  return joined && *joined % 1024 == 0;
}

}  // namespace gemmflops
