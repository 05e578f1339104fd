#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/case.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {

// These throw BadInput with the cause and the choices. Letter case doesn't matter.

/// The position of `text` among `choices`.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices);

Dtype parse_dtype(std::string_view text);
Layout parse_layout(std::string_view text);
Fill parse_fill(std::string_view text);
Cache parse_cache(std::string_view text);
std::uint32_t parse_seed(std::string_view text);

/// Empty for no text.
std::optional<std::string> parse_label(std::string_view text);

double parse_real(std::string_view text);

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most);

/// `500ms`, `10s`, `5m`, `1h`; a bare number is seconds.
double parse_seconds(std::string_view text);

/// `3` or `3%`.
double parse_percent(std::string_view text);

/// Returns `parse(text)`, and puts the flag and its text in front of a failure's message.
template <class Parse>
auto parse_flag(std::string_view flag, std::string_view text, const Parse& parse) {
  try {
    return parse(text);
  } catch (const BadInput& error) {
    throw BadInput(std::string("--").append(flag).append(" ").append(text.empty() ? "''" : text) +
                   ": " + error.what());
  }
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
