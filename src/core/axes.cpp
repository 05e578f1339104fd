#include "core/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "core/values.hpp"

namespace gemmflops {
namespace {

auto& value_in(auto& job, auto Case::* member) { return job.*member; }
auto& value_in(auto& job, auto Problem::* member) { return job.problem.*member; }

/// Ties an axis to its member of Case or Problem, and to its field of Row. `show` gives the cell,
/// where that is not simply the member.
template <class Cell, class Show = std::nullptr_t>
Axis make_axis(auto member, Cell Row::* cell, auto parse, Axis axis, Show show = nullptr) {
  axis.field = std::ranges::find(kFields, Field::Member(cell), &Field::member);
  axis.parse = [=](std::string_view text, Case& job) { value_in(job, member) = parse(text); };
  axis.print = [=](const Case& job, Row& row) {
    if constexpr (!std::is_null_pointer_v<Show>) {
      row.*cell = show(job.problem);
    } else if constexpr (requires { name_of(value_in(job, member)); }) {
      row.*cell = name_of(value_in(job, member));
    } else {
      row.*cell = value_in(job, member);
    }
  };
  axis.reset = [=](Case& job) {
    const Case usual;
    value_in(job, member) = value_in(usual, member);
  };
  return axis;
}

Axis stride_axis(Index Problem::* member, Integer Row::* cell, const char* help) {
  return make_axis(member, cell, parse_size, {Axis::kSizes, help}, [=](const Problem& problem) {
    return problem.*member > 0 ? Integer(problem.*member) : std::nullopt;
  });
}

void require_stride(const char* flag, char operand, const MatrixDesc& matrix, const Problem& of) {
  if (matrix.stride >= matrix.line_length()) return;
  throw BadInput(fmt::format(
      "--{} {} is shorter than a stored row of {}, which has {} elements in {}×{}×{}, layout {}",
      flag, matrix.stride, operand, matrix.line_length(), of.m, of.n, of.k, name_of(of.layout)));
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
                {.help = "fp32 (default), fp64, tf32, fp16, bf16, fp8, fp8-fast, fp8-e5m2, int8",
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
      make_axis(
          &Problem::epilogue, &Row::epilogue, parse_epilogue,
          {.help = "none (default), bias, relu, gelu, bias-relu, bias-gelu",
           .applies =
               [](const Problem& p) { return p.dtype != Dtype::kInt8 || p.epilogue == Fusion{}; },
           .applies_to = "every dtype but int8"}),
      make_axis(
          &Problem::output, &Row::out_dtype, parse_output_type,
          {.help = "C's type (default: the dtype's own): fp32, and for fp8 types fp16",
           .applies = [](const Problem& p) { return can_output(p.dtype, p.c().scalar); },
           .applies_to = "fp16 and bf16, which can give fp32, and the fp8 types, which can give "
                         "bf16, fp16 or fp32"},
          [](const Problem& p) { return name_of(p.c().scalar); }),
      make_axis(
          &Problem::scale, &Row::scale, one_of<Scale>(kScaleNames),
          {.help = "For fp8 types: none (default), tensor, row, block",
           .applies = [](const Problem& p) { return is_fp8(p.dtype) || p.scale == Scale::kNone; },
           .applies_to = "the fp8 types"}),
      stride_axis(&Problem::lda, &Row::lda,
                  "Elements from one stored row of A to the next (default: dense)"),
      stride_axis(&Problem::ldb, &Row::ldb, "The same for B"),
      stride_axis(&Problem::ldc, &Row::ldc, "The same for C and C0"),
      make_axis(&Problem::experts, &Row::experts, parse_experts,
                {kSizes, "B matrices, among which A's m rows are divided (default 1)"}),
      make_axis(
          &Problem::routing, &Row::routing, one_of<Routing>(kRoutingNames),
          {.help = "Of rows to experts: even, random (default), skewed",
           .heading = Axis::kNamed,
           .applies = [](const Problem& p) { return p.experts > 1; },
           .applies_to = "cases with more than one expert; see --experts"},
          [](const Problem& p) { return p.experts > 1 ? Text(name_of(p.routing)) : std::nullopt; }),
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

bool Axis::has_default_in(const Row& row) const {
  return field->text(row) == field->text(defaults_for(row));
}

bool can_output(Dtype dtype, Scalar output) {
  const DtypeInfo& own = describe(dtype);
  return output == own.output || (output == Scalar::kF32 && size_of(own.output) == 2) ||
         (output == Scalar::kF16 && is_fp8(dtype));
}

void settle(Case& job) {
  Problem& problem = job.problem;
  if (problem.output == describe(problem.dtype).output) problem.output.reset();
  problem.routing_seed = problem.experts > 1 ? job.seed : 0;
  if (problem.experts > 1 && problem.batch > 1) {
    throw BadInput(fmt::format(
        "--experts {} can't be combined with --batch {}; m is the rows of all the experts together",
        problem.experts, problem.batch));
  }
  require_stride("lda", 'A', problem.a(), problem);
  require_stride("ldb", 'B', problem.b(), problem);
  require_stride("ldc", 'C', problem.c(), problem);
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
