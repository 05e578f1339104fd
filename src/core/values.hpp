#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/case.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {

// These throw BadInput with the cause and the choices. Letter case doesn't matter.

/// The position of `text` among `choices`.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices);

Dtype parse_dtype(std::string_view text);
Layout parse_layout(std::string_view text);
Fusion parse_epilogue(std::string_view text);
Scalar parse_output_type(std::string_view text);
Index parse_experts(std::string_view text);
std::uint32_t parse_seed(std::string_view text);

/// Empty for no text.
std::optional<std::string> parse_label(std::string_view text);

double parse_real(std::string_view text);

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// `500ms`, `10s`, `5m`, `1h`; a bare number is seconds.
double parse_seconds(std::string_view text);

/// `3` or `3%`.
double parse_percent(std::string_view text);

/// The most cases that one run may have.
inline constexpr Index kMaxCases = 1'000'000;

/// `4096` or `4k`.
Index parse_size(std::string_view text);

/// A list of sizes and ranges: `512,1000`, `256:8192:x2`, `1024:4096:128`, `1:9`.
std::vector<Index> parse_sizes(std::string_view text);

/// `MxNxK`.
Problem parse_shape(std::string_view text);

/// Refuses more than kMaxCases.
void require_within_case_limit(double cases);

/// Whether a valid list, such as `8,192`, may well be one size with a thousands separator.
bool resembles_grouped_number(std::string_view text);

/// Returns `parse(text, more...)`, and puts the flag and its text in front of a failure's message.
auto parse_flag(std::string_view flag, std::string_view text, const auto& parse,
                const auto&... more) {
  return blaming(fmt::format("--{} {}", flag, text.empty() ? "''" : text),
                 [&] { return parse(text, more...); });
}

/// The items of a flag that takes a list and may be repeated.
template <class Parse>
auto parse_list(std::string_view flag, const std::vector<std::string>& entries,
                const Parse& parse) {
  std::vector<decltype(parse(flag))> items;
  for (const std::string& entry : entries) {
    parse_flag(flag, entry, [&](std::string_view text) {
      for (const std::string_view item : split(text, ',')) items.push_back(parse(item));
    });
  }
  return items;
}

}  // namespace gemmflops
