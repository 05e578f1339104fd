#include "core/axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/values.hpp"

namespace gemmflops {
namespace {

auto& value_in(auto& job, auto Case::* member) { return job.*member; }
auto& value_in(auto& job, auto Problem::* member) { return job.problem.*member; }

/// Ties an axis to its member of Case or Problem, and to its field of Row.
template <class Cell>
Axis make_axis(auto member, Cell Row::* cell, auto parse, Axis axis) {
  axis.field = std::ranges::find(kFields, Field::Member(cell), &Field::member);
  axis.parse = [=](std::string_view text, Case& job) { value_in(job, member) = parse(text); };
  axis.print = [=](const Case& job, Row& row) {
    if constexpr (requires { name_of(value_in(job, member)); }) {
      row.*cell = name_of(value_in(job, member));
    } else {
      row.*cell = value_in(job, member);
    }
  };
  return axis;
}

template <class Enum>
auto one_of(std::span<const std::string_view> names) {
  return [names](std::string_view text) { return static_cast<Enum>(parse_choice(text, names)); };
}

}  // namespace

// A list varies faster in a sweep than those above it.
const std::vector<Axis>& axes() {
  using enum Axis::Takes;
  using enum Axis::Role;
  static const std::vector<Axis> kAxes{
      make_axis(&Problem::dtype, &Row::dtype, parse_dtype,
                {.help = "fp32 (default), fp64, tf32, fp16, bf16, fp8, fp8-fast, int8",
                 .role = kKind,
                 .heading = ", {}"}),
      make_axis(&Problem::layout, &Row::layout, parse_layout,
                {.help = "nn (default), nt (x @ W.T; default for 8-bit types), tn, tt",
                 .role = kKind,
                 // Tensor cores take 8-bit operands in nt alone.
                 .follow =
                     [](Case& job) {
                       job.problem.layout = {false, job.problem.a().element_bytes() == 1};
                     },
                 .heading = Axis::kNamed}),
      make_axis(&Problem::m, &Row::m, parse_size,
                {kSizes, "Rows of A and C (default: the case's n)", kExtent,
                 [](Case& job) { job.problem.m = job.problem.n; }}),
      make_axis(&Problem::n, &Row::n, parse_size,
                {kSizes, "Columns of B and C (default 4096; 1024 on the CPU)", kExtent}),
      make_axis(&Problem::k, &Row::k, parse_size,
                {kSizes, "The inner size (default: the case's n)", kExtent,
                 [](Case& job) { job.problem.k = job.problem.n; }}),
      make_axis(&Problem::batch, &Row::batch, parse_size,
                {.takes = kSizes, .help = "Products in one call (default 1)", .legend = ""}),
      make_axis(&Problem::alpha, &Row::alpha, parse_real,
                {.takes = kReal, .help = "Default 1", .heading = ""}),
      make_axis(&Problem::beta, &Row::beta, parse_real,
                {.takes = kReal, .help = "Default 0", .heading = ""}),
      make_axis(&Case::fill, &Row::fill, one_of<Fill>(kFillNames),
                {.help = "normal (default), uniform, positive, zeros",
                 .heading = ", {} data",
                 .legend = ", {}",
                 .column_of_results_only = true}),
      make_axis(&Case::seed, &Row::seed, parse_seed,
                {.takes = kWhole,
                 .help = "For the inputs (default 1)",
                 .heading = "",
                 .legend = "",
                 .column_of_results_only = true}),
      make_axis(&Case::cache, &Row::cache, one_of<Cache>(kCacheNames),
                {.help = "cold (default), warm",
                 .heading = ", {} cache",
                 .legend = ", {}",
                 .column_of_results_only = true}),
      make_axis(&Case::label, &Row::label, parse_label, {kText, "Copied into every row", kLabel}),
  };
  return kAxes;
}

std::string Axis::flag() const { return replace_all(std::string(field->name), "_", "-"); }

std::string Axis::in_words(const Row& row, const char* pattern) const {
  const std::string text = one_line(field->text(row));
  return text.empty() ? "" : fmt::format(fmt::runtime(pattern), text, fmt::arg("name", flag()));
}

const Axis* find_axis(std::string_view flag) {
  const auto found = std::ranges::find(axes(), flag, &Axis::flag);
  return found == axes().end() ? nullptr : &*found;
}

Row defaults_for(const Row& row) {
  Row defaults;
  Case job;
  for (const Axis& axis : axes()) {
    if (axis.role == Axis::kExtent) continue;
    if (axis.follow != nullptr) axis.follow(job);
    axis.print(job, defaults);
    try {
      if (const std::string text = axis.field->text(row); !text.empty()) axis.parse(text, job);
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): a later version's value, perhaps.
    }
  }
  return defaults;
}

Case asked_case(const Row& row) {
  Case job;
  for (const Axis& axis : axes()) {
    const std::string text = axis.field->text(row);
    if (!text.empty() || axis.role == Axis::kExtent) axis.parse(text, job);
  }
  return job;
}

}  // namespace gemmflops
