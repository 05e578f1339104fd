// Which copy of the matrices each launch of a batch uses.
#pragma once

#include <optional>

#include "core/case.hpp"

namespace gemmflops {

/// A sample is about this long: enough to hide the events' own cost, too short to heat the card.
inline constexpr double kSampleSeconds = 2e-3;
inline constexpr int kMostLaunches = 1000;

/// The most memory that copies may take, beyond the matrices themselves.
inline constexpr double kCopyBudgetBytes = 384 << 20;

/// Untouched bytes before and after each copy of C.
inline constexpr Index kGuardBytes = 16 << 10;

struct Rotation {
  /// Every input has at least this many.
  int input_copies = 1;
  int output_copies = 1;
  /// The longest batch for which the copies keep the cache as it was asked for.
  int most_launches = 1;

  /// A smaller input has as many more as fill these bytes, up to this count: see `cool_each_input`.
  double own_ring_bytes = 0;
  int most_input_copies = 1;

  /// For an input of which a launch reads this much.
  [[nodiscard]] int copies_of(double read_bytes) const;

  /// Where memory allows, the first launch and the last each have a C that no other writes.
  [[nodiscard]] int output_of(int launch, int launches) const;
};

Rotation plan_rotation(const Case& job, Index cache_bytes, double spare_bytes,
                       std::optional<double> peak_gflops);

/// A GPU kernel can mark one input to leave L2 first, which then drives no other out. So each input
/// gets enough copies to drive itself out, as far as the budget goes.
Rotation cool_each_input(Rotation rotation, const Case& job, Index cache_bytes, double spare_bytes);

}  // namespace gemmflops
