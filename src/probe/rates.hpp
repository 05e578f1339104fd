// Bare loops of one instruction, or of one kind of copy, timed beside what they should reach.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace gemmflops {

struct Loop {
  std::string name;
  /// Bytes if `moves_bytes`, and operations if not, on the whole device.
  double work_per_round = 0;
  bool moves_bytes = false;
  /// In 10^9 a second.
  std::optional<double> theoretical;
  std::optional<double> theoretical_per_sm_clock;
  /// It owns the memory that it needs.
  std::function<void(int rounds, void* stream)> launch;
};

std::vector<Loop> loops_for(Device& device);

/// The best of several runs.
Timing time_loop(Device& device, const Loop& loop, int rounds);

/// As many as take about this long.
int rounds_for(Device& device, const Loop& loop, double seconds);

struct Rate {
  /// In 10^9 a second.
  double measured = 0;
  std::optional<double> clock_mhz;
  std::optional<double> per_sm_clock;
};

Rate measure_rate(Device& device, const Loop& loop);

}  // namespace gemmflops
