// A scenario is one way to run a program: its products add up, and those of two scenarios don't.
#pragma once

#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

struct Scenario {
  /// Such as "tokens 16" and "dtype bf16".
  std::vector<std::string> settings;
  /// All of one device, and one for each case: that of the kernel which a program would get.
  std::vector<const Row*> rows;

  /// "tokens 16, dtype bf16, on NVIDIA H200"
  [[nodiscard]] std::string in_words() const;
  [[nodiscard]] double total_ms() const;
  /// The products that the total lacks.
  [[nodiscard]] std::size_t untimed() const;
};

/// Those of the rows that `takes_part` accepts, in the order in which they come.
std::vector<Scenario> scenarios_of(Rows rows, bool (*takes_part)(const Row&));

/// Those of the rows that have `calls`.
std::vector<Scenario> ranked_scenarios(Rows rows);

/// The time of all its calls. 0 without a time.
double total_ms(const Row& row);

}  // namespace gemmflops
