#pragma once

#include "core/row.hpp"

namespace gemmflops {

/// Of the boost clock. The lowest base clock is a T4's, at 0.37.
inline constexpr double kLeastCappedClockShare = 0.35;

/// Whether only the power limit that the card was built with lowered its clock, which is no fault.
/// A cap on a card that draws far less, or one that takes it under any base clock, is one.
inline bool ran_at_its_own_power_cap(const Row& row) {
  constexpr double kLeastShareDrawn = 0.8;
  return row.throttle == "power_cap" &&
         (!row.power_w || *row.power_w >= kLeastShareDrawn * row.power_limit_w.value_or(0)) &&
         row.peak_pct.value_or(100) >= kLeastCappedClockShare * row.peak_at_clock_pct.value_or(0);
}

}  // namespace gemmflops
