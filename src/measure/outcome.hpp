#pragma once

#include <optional>
#include <string>

#include "core/row.hpp"
#include "measure/check/verify.hpp"
#include "measure/footprint.hpp"
#include "measure/timing/sustain.hpp"

namespace gemmflops {

/// What came of one kernel on one case.
struct Outcome {
  const char* status = status::kOk;
  Text reason{};
  Text notes{};
  Text variant{};
  std::optional<Emulation> emulation{};
  std::optional<Reading> reading{};
  /// Of the time in which it was timed, the share that other work took.
  double lost_share = 0;
  std::optional<Settled> settled{};
  std::optional<Footprint> footprint{};
  std::optional<double> transfer_seconds{};
  std::optional<Verdict> verdict{};
  std::optional<int> vector_bits{};
};

/// Of the exception that is being handled. Throws it on if the device has not survived it.
Outcome outcome_of_exception(Device& device);

Row make_row(const Case& job, const std::string& kernel, const Outcome& outcome, Device& device);

/// Fills in `baseline` and `speedup` for the rows of one case.
void add_speedups(std::vector<Row>& rows, const Method& method);

}  // namespace gemmflops
