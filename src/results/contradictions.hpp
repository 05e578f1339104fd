// A row's figures follow from each other, which shows when an editor or a spreadsheet changed one.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/row.hpp"

namespace gemmflops {

struct Contradiction {
  /// "gflops is 5154594, but flop over time_ms is 5154.59"
  std::string words;
  /// By a power of 1000, as when a decimal point is taken to divide thousands.
  bool thousandfold = false;
};

/// Of `rows[index]`; a thousandfold one if it has any. Each figure may have been rounded to as few
/// digits as it shows.
std::optional<Contradiction> contradiction_in(std::span<const Row> rows, std::size_t index);

}  // namespace gemmflops
