#pragma once

#include <optional>
#include <string>

#include "core/row.hpp"
#include "measure/check/verify.hpp"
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
  std::optional<Settled> settled{};
  std::optional<double> transfer_seconds{};
  std::optional<Verdict> verdict{};
};

/// The note of a row whose clock was far below the card's maximum begins with this.
inline constexpr std::string_view kLowClockNote = "the clock ran at only";

Row make_row(const Case& job, const std::string& kernel, const Outcome& outcome, Device& device);

/// Fills in `baseline` and `speedup` for the rows of one case.
void add_speedups(std::vector<Row>& rows, const Method& method);

}  // namespace gemmflops
