// "tuned:3" is one of a kernel's candidates, and "tuned:all" stands for each of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace gemmflops {

struct CandidateName {
  /// Far more than any kernel has.
  static constexpr std::int64_t kMostNumber = 1000;

  std::string kernel;
  /// From 1. Empty for all.
  std::optional<std::int64_t> number;

  /// Empty for any other name.
  static std::optional<CandidateName> parse(std::string_view name) {
    const std::size_t colon = name.rfind(':');
    if (colon == std::string_view::npos) return std::nullopt;
    const std::string_view suffix = name.substr(colon + 1);
    const std::int64_t number = to_number<std::int64_t>(suffix).value_or(0);
    if (suffix != "all" && (number < 1 || number > kMostNumber)) return std::nullopt;
    return CandidateName{std::string(name.substr(0, colon)),
                         number == 0 ? std::nullopt : std::optional(number)};
  }

  [[nodiscard]] std::string text() const {
    return kernel + ':' + (number ? std::to_string(*number) : "all");
  }
};

}  // namespace gemmflops
