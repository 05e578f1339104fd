#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

struct Standards {
  double tolerance_pct = 10;
  Real min_peak_pct;
  Integer expected_cards;
  std::vector<std::string> hosts;
  /// What `localhost` means among those.
  Text own_host = {};
};

struct Finding {
  /// `slow`, `under_floor`, `disturbed`, `wrong`, `error`, `throttled`, `unmeasured`, `count`,
  /// `host` or `file`.
  std::string kind;
  std::string message;
  Text host = {};
  Text device = {};
  Text device_uuid = {};
};

struct Health {
  std::size_t cards = 0;
  std::size_t hosts = 0;
  std::size_t disturbed_rows = 0;
  /// At most one of each kind for a card: its worst.
  std::vector<Finding> findings;
};

/// CPUs count as cards only where there is no GPU's row at all.
Health check_rows(std::span<const Row> rows, const Standards& standards);

}  // namespace gemmflops
