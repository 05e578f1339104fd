#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/case.hpp"

namespace gemmflops {

/// The version of the result format. Fields are only added, at the end.
inline constexpr std::int64_t kSchema = 1;

namespace status {
inline constexpr const char* kOk = "ok";
inline constexpr const char* kWrong = "wrong";
inline constexpr const char* kUnsupported = "unsupported";
inline constexpr const char* kOutOfMemory = "out_of_memory";
inline constexpr const char* kTooSlow = "too_slow";
inline constexpr const char* kError = "error";
}  // namespace status

using Text = std::optional<std::string>;
using Integer = std::optional<std::int64_t>;
using Real = std::optional<double>;

// The one declaration of a row's fields, in their public order. docs/rows.md explains each.
// clang-format off
#define GEMMFLOPS_ROW_FIELDS(FIELD) \
  FIELD(Text, label) FIELD(Text, kernel) FIELD(Text, dtype) FIELD(Text, layout) \
  FIELD(Integer, m) FIELD(Integer, n) FIELD(Integer, k) FIELD(Integer, batch) \
  FIELD(Real, alpha) FIELD(Real, beta) FIELD(Text, fill) FIELD(Integer, seed) \
  FIELD(Text, cache) FIELD(Text, mode) FIELD(Real, sustain_s) FIELD(Integer, calls) \
  \
  FIELD(Text, status) FIELD(Text, reason) FIELD(Text, notes) FIELD(Text, variant) \
  FIELD(Text, math) \
  \
  FIELD(Integer, flop) FIELD(Real, time_ms) FIELD(Real, noise_pct) FIELD(Integer, samples) \
  FIELD(Real, gflops) FIELD(Real, gbytes_per_s) FIELD(Text, baseline) FIELD(Real, speedup) \
  FIELD(Real, transfer_ms) \
  \
  FIELD(Real, peak_gflops) FIELD(Text, peak_source) FIELD(Real, peak_pct) \
  FIELD(Real, clock_mhz) FIELD(Real, peak_at_clock_pct) FIELD(Text, bound) \
  \
  FIELD(Real, rel_error) FIELD(Real, rel_error_limit) FIELD(Real, checked_pct) \
  \
  FIELD(Real, power_w) FIELD(Real, power_limit_w) FIELD(Real, gflops_per_w) \
  FIELD(Real, temperature_c) FIELD(Text, throttle) FIELD(Real, worst_gflops) \
  \
  FIELD(Text, timestamp) FIELD(Text, host) FIELD(Text, device) FIELD(Text, device_name) \
  FIELD(Text, device_uuid) FIELD(Text, pci) FIELD(Integer, processors) FIELD(Text, driver) \
  FIELD(Text, cuda) FIELD(Text, blas) FIELD(Text, environment) FIELD(Text, version) \
  FIELD(Integer, schema) \
  \
  FIELD(Text, peak_basis) FIELD(Real, peak_gbytes_per_s) FIELD(Real, launch_floor_ms) \
  FIELD(Text, plugin_flags) FIELD(Text, plugin_digest) \
  \
  FIELD(Real, busy_pct) FIELD(Real, peak_busy_pct) \
  \
  FIELD(Text, epilogue) FIELD(Text, out_dtype) FIELD(Text, scale) \
  FIELD(Integer, lda) FIELD(Integer, ldb) FIELD(Integer, ldc) \
  FIELD(Integer, experts) FIELD(Text, routing) \
  \
  FIELD(Integer, candidates) \
  \
  FIELD(Text, scenario) \
  FIELD(Text, resizes) FIELD(Integer, resized_from) FIELD(Integer, resized_to) FIELD(Text, replaces) \
  \
  FIELD(Integer, vector_bits) FIELD(Integer, peak_vector_bits) FIELD(Text, fits_in) \
  \
  FIELD(Text, plugin_file) FIELD(Integer, launches) FIELD(Text, function) \
  FIELD(Text, grid) FIELD(Text, block) FIELD(Integer, blocks) \
  FIELD(Integer, registers) FIELD(Integer, local_bytes) FIELD(Integer, shared_bytes) \
  FIELD(Integer, blocks_per_sm) FIELD(Real, occupancy_pct) FIELD(Real, plain_peak_gflops)
// clang-format on

/// A measurement is disturbed if other work held it up for at least this share of its time.
inline constexpr double kDisturbedPct = 10;

/// The result for one device, case and kernel, complete in itself. Unknown is empty.
struct Row {
#define GEMMFLOPS_MEMBER(Type, name) Type name;
  GEMMFLOPS_ROW_FIELDS(GEMMFLOPS_MEMBER)
#undef GEMMFLOPS_MEMBER

  bool operator==(const Row&) const = default;

  [[nodiscard]] bool ok() const { return status == status::kOk; }
  [[nodiscard]] bool time_is_disturbed() const { return busy_pct >= kDisturbedPct; }
  [[nodiscard]] bool peak_is_disturbed() const { return peak_busy_pct >= kDisturbedPct; }
  [[nodiscard]] bool is_fault() const {
    return status == status::kWrong || status == status::kError;
  }
};

/// What tells one build of a plugin from another.
struct Build {
  Text flags;
  /// Of its code and those flags.
  std::string digest;
  /// As it was named. It tells nothing apart.
  Text file = {};
};

/// By the kernel's name.
using Builds = std::map<std::string, Build>;

struct Field {
  using Member = std::variant<Text Row::*, Integer Row::*, Real Row::*>;
  std::string_view name;
  Member member;

  /// Empty for null. Numbers are written so that they read back exactly.
  [[nodiscard]] std::string text(const Row& row) const;
};

inline constexpr std::array kFields{
#define GEMMFLOPS_FIELD(Type, name) Field{#name, &Row::name},
    GEMMFLOPS_ROW_FIELDS(GEMMFLOPS_FIELD)
#undef GEMMFLOPS_FIELD
};

/// Null if no field has this name.
const Field* find_field(std::string_view name);

/// The fields that say what was asked: the axes, the kernel and the mode.
const std::vector<const Field*>& asked_fields();

/// A row with what was asked alone.
Row asked_row(const Case& job, const Text& kernel);

/// A row with what was asked, and when and where; no outcome yet.
Row row_for(const Case& job, const Text& kernel);

/// Null where it would pass 2^63, or a size is missing.
Integer flop_of(const Row& row);

/// The same for rows that were asked the same, `calls` aside.
std::string key_of(const Row& row);

/// The same for the rows of all the kernels of a case.
std::string case_key_of(const Row& row);

/// "2048×50257×768"
std::string shape_in_words(const Row& row);

/// "lm-head: bf16 nt 2048×50257×768", and whatever else was asked that is not the default.
std::string case_in_words(const Row& row);

// A `too_slow` row has its --max-time only in its reason, so these two keep the same words.
std::string too_slow_reason(double launch_seconds, double max_seconds);
bool was_too_slow_for(const Row& row, double max_seconds);

/// Adds to a field that holds a list.
void append_item(Text& list, std::string_view item);

}  // namespace gemmflops
