// What makes a case. Flags, suites, shape files, rows, text and charts all walk this one table.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

struct Axis {
  /// The first two are lists, which are crossed.
  enum Takes : std::uint8_t { kSizes, kChoices, kReal, kWhole, kText };
  /// Its place in "label: kind extent, detail". A sweep varies kinds slowest, then its shapes.
  enum Role : std::uint8_t { kKind, kExtent, kDetail, kLabel };
  static constexpr const char* kNamed = ", {name} {}";

  Takes takes = kChoices;
  const char* help = "";
  Role role = kDetail;
  /// Sets a default that depends on other axes. Without it, the default is that of a new Case.
  void (*follow)(Case&) = nullptr;
  /// Above a table whose rows all share the value. If null, it is named unless it is the default.
  const char* heading = nullptr;
  /// In the name of a chart's line, where the rows differ in it.
  const char* legend = kNamed;
  /// In someone else's table, a column of this name may well mean something else.
  bool column_of_results_only = false;
  /// Whether a case can have the value that it was given. If not, it takes the default.
  bool (*applies)(const Problem&) = nullptr;
  /// Those cases, in words.
  const char* applies_to = nullptr;

  const Field* field = nullptr;
  /// Takes one value. Throws BadInput with the cause.
  std::function<void(std::string_view, Case&)> parse = {};
  std::function<void(const Case&, Row&)> print = {};
  std::function<void(Case&)> reset = {};

  /// As a flag and a suite's key: the field's name, with hyphens for underscores.
  [[nodiscard]] std::string flag() const;
  [[nodiscard]] bool is_list() const { return takes == kSizes || takes == kChoices; }
  /// The row's value in a pattern such as kNamed. Empty for null.
  [[nodiscard]] std::string in_words(const Row& row, const char* pattern) const;
  [[nodiscard]] bool has_default_in(const Row& row) const;
};

const std::vector<Axis>& axes();

/// By its flag. Null if there is none.
const Axis* find_axis(std::string_view flag);

/// Completes a case whose axes have their values and apply. Throws BadInput, naming the flags, if
/// they can't go together.
void settle(Case& job);

/// Whether the dtype can give this type of C. Each can give its own.
bool can_output(Dtype dtype, Scalar output);

/// What each axis would be in this row's case, had it not been given.
Row defaults_for(const Row& row);

/// The case that a row was asked, without its method. Throws BadInput for a value that we lack.
Case asked_case(const Row& row);

}  // namespace gemmflops
