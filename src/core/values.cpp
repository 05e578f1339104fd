#include "core/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace gemmflops {

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices) {
  auto found = std::ranges::find(choices, trim(text));
  if (found == choices.end()) found = std::ranges::find(choices, lower_case(trim(text)));
  if (found == choices.end()) {
    throw BadInput(fmt::format("'{}' is unknown; choose from {}", text, fmt::join(choices, ", ")));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

Dtype parse_dtype(std::string_view text) {
  const std::string spelling = lower_case(trim(text));
  std::vector<std::string_view> names;
  for (const DtypeInfo& info : kDtypes) {
    if (!spelling.empty() && std::ranges::count(info.aliases, spelling) > 0) return info.dtype;
    names.push_back(info.name);
  }
  return kDtypes.at(parse_choice(text, names)).dtype;
}

Layout parse_layout(std::string_view text) { return layout_at(parse_choice(text, kLayoutNames)); }

Fusion parse_epilogue(std::string_view text) {
  return epilogue_at(parse_choice(text, kEpilogueNames));
}

Scalar parse_output_type(std::string_view text) {
  using enum Scalar;
  constexpr std::array kOutputs{kF32, kF16, kBf16, kF64, kI32};
  const std::string spelling = lower_case(trim(text));
  for (const DtypeInfo& info : kDtypes) {
    if (info.input == info.output && !spelling.empty() &&
        std::ranges::count(info.aliases, spelling) > 0)
      return info.output;
  }
  std::array<std::string_view, kOutputs.size()> names;
  std::ranges::transform(kOutputs, names.begin(), [](Scalar scalar) { return name_of(scalar); });
  return kOutputs.at(parse_choice(text, names));
}

Index parse_experts(std::string_view text) {
  const Index experts = parse_size(text);
  if (experts > kMaxExperts)
    throw BadInput(fmt::format("a case has at most {} experts", kMaxExperts));
  return experts;
}

std::uint32_t parse_seed(std::string_view text) {
  return static_cast<std::uint32_t>(
      parse_integer(text, 0, std::numeric_limits<std::uint32_t>::max()));
}

std::optional<std::string> parse_label(std::string_view text) {
  // Every row of every case gets a copy.
  constexpr std::size_t kMostBytes = 1000;
  if (text.size() > kMostBytes)
    throw BadInput(fmt::format("a label has at most {} bytes", kMostBytes));
  if (!is_utf8(text)) throw BadInput("the text is not UTF-8, which result files are; convert it");
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

double parse_percent(std::string_view text) {
  text = trim(text);
  const auto value =
      to_number<double>(trim(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0))));
  if (!value || *value < 0 || *value > 100)
    throw BadInput("write a percentage from 0 to 100, such as 3 or 3%");
  return *value;
}

double parse_real(std::string_view text) {
  const std::optional<double> value = to_number<double>(trim(text));
  if (!value) throw BadInput("not a finite number; write one such as 2, -0.5 or 1e-3");
  return *value;
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> value = to_number<std::int64_t>(trim(text));
  if (!value || *value < least || *value > most) {
    throw BadInput(fmt::format("write a whole number from {} to {}", least, most));
  }
  return *value;
}

double parse_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 6> kUnits{
      {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}, {"", 1}}};
  const std::string spelling = lower_case(trim(text));
  const auto& [unit, seconds] = *std::ranges::find_if(
      kUnits, [&](const auto& entry) { return spelling.ends_with(entry.first); });
  const std::optional<double> count =
      to_number<double>(trim(std::string_view(spelling).substr(0, spelling.size() - unit.size())));
  if (!count || *count <= 0 || !std::isfinite(*count * seconds)) {
    throw BadInput("write a time above zero, such as 500ms, 10s or 5m");
  }
  return *count * seconds;
}

}  // namespace gemmflops
