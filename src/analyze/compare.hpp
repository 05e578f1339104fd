#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

enum class Change : std::uint8_t {
  kSame,
  kFaster,
  kSlower,
  kNoisy,
  kLessAccurate,
  kBroken,
  kMissing,
  kNew,
  kFixed,
  kDisturbed
};

inline constexpr std::array<std::string_view, 10> kChangeNames{
    "same",   "faster",  "slower", "noisy", "less_accurate",
    "broken", "missing", "new",    "fixed", "disturbed"};

/// The rows of one file that were asked the same.
struct Repeats {
  /// One that failed if any did, and null if the file has none.
  const Row* row = nullptr;
  // Medians.
  Real time_ms;
  Real rel_error;
  /// Within the rows or between them, whichever is larger.
  double noise_pct = 0;
  /// Set if all the times are. Otherwise only the undisturbed ones count.
  bool disturbed = false;
};

struct RowChange {
  Repeats before;
  Repeats after;
  Change change = Change::kSame;
  /// The old time over the new.
  Real speedup;
  Real noise_pct;

  [[nodiscard]] const Row& asked() const { return *(after.row != nullptr ? after : before).row; }
  [[nodiscard]] bool fails(bool strict) const;
};

struct SetupChange {
  std::string field;
  std::string before;
  std::string after;
};

/// It points into the rows that it was made from.
struct Changes {
  std::vector<SetupChange> setup;
  std::vector<RowChange> rows;
};

Changes compare_rows(std::span<const Row> before, std::span<const Row> after, double tolerance_pct);

}  // namespace gemmflops
