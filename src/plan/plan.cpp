#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "plan/applying.hpp"
#include "plan/model/model.hpp"
#include "plan/nearby.hpp"
#include "plan/read/shape_list.hpp"

namespace gemmflops {
namespace {

using Listed = std::vector<ListedCase>;

/// What a request gives for one axis, each value as text that the axis takes.
struct Values {
  const Axis* axis;
  std::vector<std::string> texts;
};

Values given_values(const Axis& axis, std::span<const std::string> entries, Plan& plan) {
  Values values{&axis, {}};
  for (const std::string& entry : axis.is_list() ? entries : entries.last(1)) {
    parse_flag(axis.flag(), entry, [&](std::string_view text) {
      Case trial;
      if (axis.takes == Axis::kSizes) {
        for (const Index size : parse_sizes(text))
          axis.parse(values.texts.emplace_back(std::to_string(size)), trial);
        return;
      }
      for (const std::string_view item : axis.is_list() ? split(text, ',') : std::vector{text})
        axis.parse(values.texts.emplace_back(item), trial);
    });
    require_within_case_limit(static_cast<double>(values.texts.size()));
    if (axis.takes == Axis::kSizes && resembles_grouped_number(entry)) {
      add_once(plan.notices,
               fmt::format("--{} {} is a list of two sizes; for one, leave out the comma",
                           axis.flag(), entry));
    }
  }
  return values;
}

/// Those of `--shape`, `--shapes` or `--model`.
Listed given_shapes(const Request& request, Plan& plan) {
  Listed cases;
  for (const Problem& shape : parse_list("shape", request.shape, parse_shape))
    cases.push_back({{.problem = shape}, {"m", "n", "k"}});
  const auto add = [&](const std::string& name, ShapeList list) {
    std::ranges::move(list.cases, std::back_inserter(cases));
    require_within_case_limit(static_cast<double>(cases.size()));
    for (const std::string& notice : list.notices)
      add_once(plan.notices, fmt::format("{}: {}", name, notice));
    for (const std::string& warning : list.warnings)
      add_once(plan.warnings, fmt::format("{}: {}", name, warning));
  };
  add(request.model.value_or(""), read_model(request));
  Overridden overridden;
  for (const Axis& axis : axes()) {
    if (axis.role != Axis::kExtent && request.axes.contains(axis.flag()))
      overridden.insert(axis.field->name);
  }
  for (const std::string& name : request.shapes)
    add(name, parse_flag("shapes", name,
                         [&](std::string_view) { return read_shape_file(name, overridden); }));
  if (!cases.empty() && request.has_sizes() && !request.resizes_shapes) {
    throw BadInput(fmt::format("--{} can't be combined with --m, --n or --k; use one or the other",
                               request.shape.empty() ? "shapes" : "shape"));
  }
  return cases;
}

/// A file's stride is for its own layout, and means nothing once a flag has turned the matrix.
void drop_turned_strides(const Request& request, const ListedCase& shape, Problem& problem) {
  if (!shape.gives("layout")) return;
  const Layout own = shape.job.problem.layout;
  if (own.a_transposed != problem.layout.a_transposed && !request.axes.contains("lda"))
    problem.lda = 0;
  if (own.b_transposed != problem.layout.b_transposed && !request.axes.contains("ldb"))
    problem.ldb = 0;
}

/// Of the cases from `first` on, drops those that taking a default has made the same as another.
/// That one then counts in their scenarios. The calls of different shapes are left to add up.
void drop_duplicates(std::vector<Case>& cases, std::size_t first, const auto& shape_of,
                     const std::vector<bool>& defaulted) {
  if (std::ranges::count(defaulted, true) == 0) return;
  const auto key = [&](std::size_t number) {
    const Case& job = cases[first + number];
    return case_key_of(asked_row(job, std::nullopt)) +
           (job.calls ? std::to_string(shape_of(number)) : "");
  };
  std::unordered_map<std::string, std::size_t> seen;
  for (std::size_t number = 0; number < defaulted.size(); ++number) {
    if (!defaulted[number]) seen.emplace(key(number), number);
  }
  std::vector<bool> dropped(defaulted.size());
  for (std::size_t number = 0; number < defaulted.size(); ++number) {
    if (!defaulted[number]) continue;
    const auto [same, added] = seen.emplace(key(number), number);
    dropped[number] = !added;
    if (const Text& scenario = cases[first + number].scenario; scenario && !added)
      append_item(cases[first + same->second].scenario, *scenario);
  }
  std::size_t kept = first;
  for (std::size_t number = 0; number < defaulted.size(); ++number) {
    if (!dropped[number]) std::swap(cases[kept++], cases[first + number]);
  }
  cases.resize(kept);
}

/// Each value that a request gives is another way to run the program.
void add_to_scenario(const std::vector<Values>& lists, Case& job) {
  Case shown{.problem = job.problem, .fill = job.fill, .cache = job.cache, .seed = job.seed};
  for (const Values& list : lists) {
    if (list.axis->role == Axis::kLabel) continue;
    // With one expert, a row shows no routing.
    if (list.axis->flag() == "routing") shown.problem.experts = 2;
    Row row;
    list.axis->print(shown, row);
    job.scenario =
        (job.scenario ? *job.scenario + ", " : "") + list.axis->in_words(row, "{name} {}");
  }
}

/// Crosses the shapes with every list that is given.
void add_cases(const Request& request, const Catalogue& catalogue, Applying& applying, Plan& plan) {
  const auto method = std::make_shared<const Method>(plan_method(request, catalogue));
  Listed shapes = given_shapes(request, plan);
  if (shapes.empty()) shapes.emplace_back().job.problem.n = catalogue.default_n;

  std::vector<Values> lists;
  std::vector<const Axis*> following;
  auto count = static_cast<double>(shapes.size());
  std::size_t per_shape = 1;
  for (const Axis& axis : axes()) {
    if (const auto given = request.axes.find(axis.flag()); given != request.axes.end()) {
      const std::size_t size =
          lists.emplace_back(given_values(axis, given->second, plan)).texts.size();
      count *= static_cast<double>(size);
      if (axis.role != Axis::kKind) per_shape *= size;
    } else if (axis.follow != nullptr) {
      following.push_back(&axis);
    }
  }
  require_within_case_limit(static_cast<double>(plan.cases.size()) + count);

  // A case's number has a digit for each kind's list, one for the shapes, and one for each other
  // list.
  const auto shape_of = [&](std::size_t number) { return number / per_shape % shapes.size(); };
  const std::size_t first = plan.cases.size();
  std::vector<bool> defaulted(static_cast<std::size_t>(count));
  for (std::size_t number = 0; number < defaulted.size(); ++number) {
    const ListedCase& shape = shapes[shape_of(number)];
    std::size_t digits = number / per_shape / shapes.size() * per_shape + number % per_shape;
    Case& job = plan.cases.emplace_back(shape.job);
    job.method = method;
    for (const Values& list : std::views::reverse(lists)) {
      list.axis->parse(list.texts[digits % list.texts.size()], job);
      digits /= list.texts.size();
    }
    if (job.calls || request.advise.value_or(false)) add_to_scenario(lists, job);
    for (const Axis* axis : following) {
      if (!shape.gives(axis->field->name)) axis->follow(job);
    }
    if (shape.nt_in_8_bits && job.problem.a().element_bytes() == 1 &&
        !request.axes.contains("layout"))
      job.problem.layout = {false, true};
    for (const Axis& axis : axes()) {
      if (axis.applies == nullptr) continue;
      const bool in_request = request.axes.contains(axis.flag());
      if (!in_request && !shape.gives(axis.field->name)) continue;
      // A file's value has applied if it does in the file's own case, which flags may then change.
      if (!in_request && shape.gives("dtype") && axis.applies(shape.job.problem))
        applying.note(axis, job, true);
      if (!applying.take(axis, job)) defaulted[number] = true;
    }
    drop_turned_strides(request, shape, job.problem);
    settle(job);
  }
  drop_duplicates(plan.cases, first, shape_of, defaulted);
}

/// Cases that are counted in `calls` add up. Others are dropped only with `drop_uncounted`, as a
/// flag can override the very thing in which two of a suite's cases differ.
void merge_repeats(std::vector<Case>& cases, bool drop_uncounted) {
  std::unordered_map<std::string, std::size_t> positions;
  std::size_t kept = 0;
  for (Case& job : cases) {
    if (job.calls || drop_uncounted) {
      const auto [entry, added] = positions.try_emplace(
          case_key_of(asked_row(job, std::nullopt)) + job.scenario.value_or(""), kept);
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

void add_nearby_cases(const Catalogue& catalogue, Plan& plan) {
  std::vector<Case> nearby = nearby_cases(plan.cases, catalogue.processors);
  require_within_case_limit(static_cast<double>(plan.cases.size() + nearby.size()));
  plan.notices.push_back(
      nearby.empty() ? "--advise has nothing to try: no size that matters is near a better one"
                     : "--advise adds " + counted(nearby.size(), "nearby case"));
  std::ranges::move(nearby, std::back_inserter(plan.cases));
}

}  // namespace

Plan make_plan(const Request& flags, const Catalogue& catalogue, const Suite& suite) {
  Plan plan;
  Applying applying;
  for (std::size_t i = 0; i < suite.size(); ++i) {
    const auto add = [&] { add_cases(suite.request(i, flags), catalogue, applying, plan); };
    const std::string place = suite.cases.empty() ? "" : fmt::format(": case {}", i + 1);
    suite.name.empty() ? add() : blaming("--config " + suite.name + place, add);
  }
  applying.require_each_applied();
  merge_repeats(plan.cases, suite.cases.size() > 1);
  if (suite.common.overridden_by(flags).advise.value_or(false)) {
    add_nearby_cases(catalogue, plan);
  } else if (const Text notice = misalignment_notice(plan.cases)) {
    plan.notices.push_back(*notice);
  }
  return plan;
}

}  // namespace gemmflops
