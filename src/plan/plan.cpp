#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>

#include "core/row.hpp"
#include "plan/read/shape_list.hpp"
#include "plan/sizes.hpp"
#include "plan/values.hpp"

namespace gemmflops {
namespace {

using Listed = std::vector<ListedCase>;

std::vector<Index> plan_sizes(std::string_view flag, const Request::List& entries, Plan& plan) {
  std::vector<Index> sizes;
  for (const std::string& entry : entries) {
    const std::vector<Index> parsed = parse_flag(flag, entry, parse_sizes);
    sizes.insert(sizes.end(), parsed.begin(), parsed.end());
    require_within_case_limit(static_cast<double>(sizes.size()));
    if (resembles_grouped_number(entry)) {
      add_once(
          plan.notices,
          fmt::format("--{} {} is a list of two sizes; for one, leave out the comma", flag, entry));
    }
  }
  return sizes;
}

/// Those of `--shape` or `--shapes`.
Listed given_shapes(const Request& request, Plan& plan) {
  Listed cases;
  for (const Shape& shape : parse_list("shape", request.shape, parse_shape)) {
    Problem& problem = cases.emplace_back().job.problem;
    problem.m = shape.m;
    problem.n = shape.n;
    problem.k = shape.k;
  }
  for (const std::string& name : request.shapes) {
    ShapeList list =
        parse_flag("shapes", name, [&](std::string_view) { return read_shape_file(name); });
    std::ranges::move(list.cases, std::back_inserter(cases));
    require_within_case_limit(static_cast<double>(cases.size()));
    for (const std::string& notice : list.notices)
      add_once(plan.notices, fmt::format("{}: {}", name, notice));
    for (const std::string& warning : list.warnings)
      add_once(plan.warnings, fmt::format("{}: {}", name, warning));
  }
  const bool sized = !request.m.empty() || !request.n.empty() || !request.k.empty();
  if (!cases.empty() && sized && !request.resizes_shapes) {
    throw BadInput(fmt::format("--{} can't be combined with --m, --n or --k; use one or the other",
                               request.shape.empty() ? "shapes" : "shape"));
  }
  return cases;
}

/// The lists of a request. Each that is given replaces a case by one for each of its values.
class Crossing {
 public:
  template <class Value, class Apply>
  void add(const std::vector<Value>& values, Apply apply) {
    if (values.empty()) return;
    count_ *= static_cast<double>(values.size());
    lists_.push_back({values.size(), [values, apply](ListedCase& listed, std::size_t position) {
                        apply(listed, values[position]);
                      }});
  }

  [[nodiscard]] double count() const { return count_; }

  /// The list that was added last varies fastest.
  void apply(ListedCase& listed, std::size_t number) const {
    for (const List& list : std::views::reverse(lists_)) {
      list.apply(listed, number % list.size);
      number /= list.size;
    }
  }

 private:
  struct List {
    std::size_t size;
    std::function<void(ListedCase&, std::size_t)> apply;
  };
  std::vector<List> lists_;
  double count_ = 1;
};

template <class Parse>
auto parse_one(std::string_view flag, const Request::Value& text, const Parse& parse) {
  std::vector<decltype(parse(flag))> values;
  if (text) values.push_back(parse_flag(flag, *text, parse));
  return values;
}

void add_cases(const Request& request, const Catalogue& catalogue, Plan& plan) {
  const auto in_case = [](auto member) {
    return [member](ListedCase& listed, const auto& value) { listed.job.*member = value; };
  };
  const auto in_problem = [](auto member) {
    return [member](ListedCase& listed, const auto& value) { listed.job.problem.*member = value; };
  };
  const auto method = std::make_shared<const Method>(plan_method(request, catalogue));
  Listed given = given_shapes(request, plan);
  constexpr Index kSameAsN = 0;
  if (given.empty())
    given.emplace_back().job.problem = {Dtype::kFp32, {}, kSameAsN, catalogue.default_n, kSameAsN};

  Crossing outer;
  outer.add(parse_list("dtype", request.dtype, parse_dtype), in_problem(&Problem::dtype));
  outer.add(parse_list("layout", request.layout, parse_layout), in_problem(&Problem::layout));
  Crossing inner;
  inner.add(plan_sizes("m", request.m, plan), in_problem(&Problem::m));
  inner.add(plan_sizes("n", request.n, plan), in_problem(&Problem::n));
  inner.add(plan_sizes("k", request.k, plan), in_problem(&Problem::k));
  inner.add(plan_sizes("batch", request.batch, plan), in_problem(&Problem::batch));
  inner.add(parse_list("fill", request.fill, parse_fill), in_case(&Case::fill));
  inner.add(parse_list("cache", request.cache, parse_cache), in_case(&Case::cache));
  inner.add(parse_one("alpha", request.alpha, parse_real), in_problem(&Problem::alpha));
  inner.add(parse_one("beta", request.beta, parse_real), in_problem(&Problem::beta));
  inner.add(parse_one("seed", request.seed, parse_seed), in_case(&Case::seed));
  inner.add(parse_one("label", request.label, parse_label), in_case(&Case::label));
  require_within_case_limit(static_cast<double>(plan.cases.size()) +
                            outer.count() * static_cast<double>(given.size()) * inner.count());

  for (std::size_t i = 0; i < static_cast<std::size_t>(outer.count()); ++i) {
    for (const ListedCase& shape : given) {
      for (std::size_t j = 0; j < static_cast<std::size_t>(inner.count()); ++j) {
        ListedCase listed = shape;
        outer.apply(listed, i);
        inner.apply(listed, j);
        Problem& problem = listed.job.problem;
        if (problem.m == kSameAsN) problem.m = problem.n;
        if (problem.k == kSameAsN) problem.k = problem.n;
        // Tensor cores take 8-bit operands in nt alone.
        if (!listed.has_layout && request.layout.empty())
          problem.layout = {false, problem.input_size() == 1};
        listed.job.method = method;
        plan.cases.push_back(std::move(listed.job));
      }
    }
  }
}

/// Cases that are counted in `calls` add up. Others are dropped only with `drop_uncounted`, as a
/// flag can override the very thing in which two of a suite's cases differ.
void merge_repeats(std::vector<Case>& cases, bool drop_uncounted) {
  std::unordered_map<std::string, std::size_t> positions;
  std::size_t kept = 0;
  for (Case& job : cases) {
    if (job.calls || drop_uncounted) {
      const auto [entry, added] =
          positions.try_emplace(case_key_of(asked_row(job, std::nullopt)), kept);
      Case& first = cases[entry->second];
      if (!added && *first.method == *job.method &&
          first.calls.has_value() == job.calls.has_value()) {
        if (first.calls)
          *first.calls +=
              std::min(job.calls.value_or(0), std::numeric_limits<Index>::max() - *first.calls);
        if (!first.caveat) first.caveat = job.caveat;
        continue;
      }
    }
    std::swap(cases[kept++], job);
  }
  cases.resize(kept);
}

}  // namespace

Plan make_plan(const Request& flags, const Catalogue& catalogue, const Suite& suite) {
  Plan plan;
  if (suite.name.empty()) {
    add_cases(flags, catalogue, plan);
    merge_repeats(plan.cases, false);
    return plan;
  }
  for (std::size_t i = 0; i < std::max<std::size_t>(suite.cases.size(), 1); ++i) {
    try {
      const Request own =
          suite.cases.empty() ? suite.common : suite.common.overridden_by(suite.cases[i]);
      add_cases(own.overridden_by(flags), catalogue, plan);
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("--config {}: {}{}", suite.name,
                                 suite.cases.empty() ? "" : fmt::format("case {}: ", i + 1),
                                 error.what()));
    }
  }
  merge_repeats(plan.cases, suite.cases.size() > 1);
  return plan;
}

}  // namespace gemmflops
