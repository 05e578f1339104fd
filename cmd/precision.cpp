#include "probe/precision.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cmd/commands.hpp"
#include "core/values.hpp"
#include "report/table.hpp"
#include "run/placement.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

std::string name_of(Function function) {
  return std::string(kFunctionNames.at(static_cast<std::size_t>(function)));
}
std::string name_of(Precision precision) {
  return std::string(kPrecisionNames.at(static_cast<std::size_t>(precision)));
}

/// Enough digits to tell a value from its neighbours in its type.
std::string digits_of(double value, Precision precision) {
  if (std::isnan(value)) return "nan";
  return precision == Precision::kDouble ? fmt::format("{}", value) : fmt::format("{:.9g}", value);
}

std::vector<double> used_by(Function function, const Arguments& arguments) {
  std::vector<double> values{arguments.x, arguments.y, arguments.z};
  values.resize(operand_count(function));
  return values;
}

std::string survey_as_text(const std::vector<Accuracy>& routes, const Device* gpu) {
  Table table;
  table.heading = {fmt::format("The largest error on {} seeded inputs, in units of the last place "
                               "(0.5 is correct rounding).",
                               kSurveyInputs),
                   "fma is fused and mul-add is not. --json has the inputs in full."};
  if (gpu != nullptr)
    table.heading.push_back("GPU: " + gpu->info().name +
                            ". fast is its float intrinsics, beside the CPU's float.");
  table.result_columns = {
      column(routes, "function", kLeft,
             [](const Accuracy& route) { return name_of(route.function); }),
      column(routes, "type", kLeft, [](const Accuracy& route) { return name_of(route.precision); }),
  };
  const auto add_side = [&](const char* title, const auto& worst_of) {
    table.result_columns.push_back(column(routes, title, kRight, [&](const Accuracy& route) {
      const double ulps = worst_of(route).ulps;
      return ulps < 100 ? fmt::format("{:.2f}", ulps) : fmt::format("{:.0f}", ulps);
    }));
    table.result_columns.push_back(column(routes, "at", kLeft, [&](const Accuracy& route) {
      const std::vector<double> values = used_by(route.function, worst_of(route).input);
      return fmt::format(fmt::runtime(values.size() == 1 ? "{:.9g}" : "{:.4g}"),
                         fmt::join(values, " "));
    }));
  };
  add_side("CPU ULP", [](const Accuracy& route) { return route.cpu; });
  if (gpu != nullptr) {
    add_side("GPU ULP", [](const Accuracy& route) { return route.gpu.value_or(Worst{}); });
    table.result_columns.push_back(
        column_of(routes, "they differ", kRight, &Accuracy::differ_pct, "{:.2f}%"));
  }
  return table_as_text(table);
}

std::string show_survey(std::uint32_t seed, Device* gpu, bool json) {
  std::vector<Accuracy> routes;
  for (std::size_t i = 0; i < kFunctionNames.size(); ++i) {
    std::ranges::copy(survey(static_cast<Function>(i), seed, gpu), std::back_inserter(routes));
  }
  if (!json) return survey_as_text(routes, gpu);
  Json list = Json::array();
  for (const Accuracy& route : routes) {
    list.push_back(
        {{"function", name_of(route.function)},
         {"type", name_of(route.precision)},
         {"cpu_max_ulp", or_null(rounded(route.cpu.ulps, 4))},
         {"cpu_worst_input", used_by(route.function, route.cpu.input)},
         {"gpu_max_ulp", route.gpu ? or_null(rounded(route.gpu->ulps, 4)) : Json()},
         {"gpu_worst_input", route.gpu ? Json(used_by(route.function, route.gpu->input)) : Json()},
         {"differ_pct", or_null(route.differ_pct)}});
  }
  return json_text(list) + '\n';
}

struct Route {
  const char* side;
  Precision precision;
  double value;
  Real ulps;
};

/// One function of one set of values, by every route.
class Evaluation {
 public:
  Evaluation(Function function, std::span<const std::string> typed, Device* gpu)
      : function_(function), typed_(typed) {
    for (std::size_t i = 0; i < typed.size(); ++i) {
      const std::optional<Exact> value =
          to_number<Exact>(trim(typed[i]).substr(typed[i].starts_with('+') ? 1 : 0));
      if (!value) {
        throw BadInput(fmt::format(
            "'{}' is not a finite number; write one such as 2, -0.5 or 1e-6, after one of {}",
            typed[i], fmt::join(kFunctionNames, ", ")));
      }
      arguments_.at(i) = *value;
    }
    for (const Precision precision : precisions_of(function, gpu)) add_routes(precision, gpu);
  }

  [[nodiscard]] Json as_json() const {
    Json routes = Json::array();
    for (const Route& route : routes_) {
      routes.push_back({{"on", lower_case(route.side)},
                        {"type", name_of(route.precision)},
                        {"value", route.value},
                        {"error_ulp", or_null(rounded(route.ulps, 4))}});
    }
    return {{"function", name_of(function_)}, {"input", std::vector(typed_.begin(), typed_.end())},
            {"true_value", truth()},          {"routes", routes},
            {"newton_steps", newton_steps_},  {"notes", notes_}};
  }

  [[nodiscard]] std::string as_text() const {
    Table table;
    table.heading = {
        fmt::format("{}({}) = {}", name_of(function_), fmt::join(typed_, ", "), truth())};
    table.result_columns = {
        column(routes_, "type", kLeft, [](const Route& route) { return name_of(route.precision); }),
        column(routes_, "on", kLeft, [](const Route& route) { return route.side; }),
        column(routes_, "result", kLeft,
               [](const Route& route) { return digits_of(route.value, route.precision); }),
        column(routes_, "as a double", kLeft,
               [](const Route& route) { return digits_of(route.value, Precision::kDouble); }),
        column_of(routes_, "error (ULP)", kRight, &Route::ulps, "{:.2f}"),
    };
    table.closing = notes_;
    if (!newton_steps_.empty()) {
      table.closing.push_back(fmt::format("Newton steps in double, from the float result: {}",
                                          fmt::join(newton_steps_, ", ")));
    }
    return table_as_text(table);
  }

 private:
  [[nodiscard]] std::string truth() const {
    const Exact value = true_value(function_, arguments_);
    return std::isnan(value) ? "nan" : fmt::format("{:.18g}", value);
  }

  void add_routes(Precision precision, Device* gpu) {
    const Results results = evaluate(function_, precision, std::span(&arguments_, 1), gpu);
    const auto add = [&](const char* side, double value) {
      routes_.push_back(
          {side, precision, value, ulps_between(value, results.truths[0], precision)});
    };
    if (precision != Precision::kFast) add("CPU", results.cpu[0]);
    if (gpu != nullptr) add("GPU", results.gpu[0]);
    if (precision == Precision::kFast) return;

    const std::vector<double> held = used_by(function_, results.inputs[0]);
    for (std::size_t i = 0; i < held.size(); ++i) {
      if (held[i] == arguments_.at(i)) continue;
      notes_.push_back(
          fmt::format("{} doesn't fit a {}, which holds {:.17g}: the ULPs count from there.",
                      typed_[i], name_of(precision), held[i]));
    }
    const Real apart =
        gpu == nullptr
            ? std::nullopt
            : ulps_between(std::max(results.cpu[0], results.gpu[0], nearer_zero),
                           std::min(results.cpu[0], results.gpu[0], nearer_zero), precision);
    if (apart) {
      notes_.push_back(
          fmt::format("In {}, the CPU and the GPU {}.", name_of(precision),
                      *apart == 0 ? "agree" : fmt::format("are {:.0f} ULP apart", *apart)));
    }
    if (function_ == Function::kSqrt && precision == Precision::kFloat) {
      newton_steps_ = newton_steps_to_sqrt(static_cast<double>(arguments_[0]), results.cpu[0]);
    }
  }

  static bool nearer_zero(double x, double y) { return std::abs(x) < std::abs(y); }

  Function function_;
  std::span<const std::string> typed_;
  ExactArguments arguments_{};
  std::vector<Route> routes_;
  std::vector<double> newton_steps_;
  std::vector<std::string> notes_;
};

std::string show_values(Function function, std::span<const std::string> values, Device* gpu,
                        bool json) {
  const std::size_t each = operand_count(function);
  if (values.empty() || values.size() % each != 0) {
    throw BadInput(fmt::format("{} takes {} at a time, and got {}", name_of(function),
                               counted(each, "value"), values.size()));
  }
  Json list = Json::array();
  std::string text;
  for (; !values.empty(); values = values.subspan(each)) {
    const Evaluation evaluation(function, values.first(each), gpu);
    list.push_back(evaluation.as_json());
    text += (text.empty() ? "" : "\n") + evaluation.as_text();
  }
  return json ? json_text(list) + '\n' : text;
}

}  // namespace

int precision_command(const PrecisionFlags& flags, const Toolbox& toolbox, Console& console) {
  const std::uint32_t seed =
      flags.seed ? parse_flag("seed", *flags.seed, parse_seed) : kDefaultSeed;
  const auto show = [&](Device* gpu) {
    if (flags.words.empty()) return show_survey(seed, gpu, flags.json);
    const auto function = static_cast<Function>(parse_choice(flags.words[0], kFunctionNames));
    return show_values(function, std::span(flags.words).subspan(1), gpu, flags.json);
  };
  // Bad words are refused before any device is opened.
  if (!flags.words.empty()) show(nullptr);
  const DeviceChoice choice = choose_device(flags.device);
  if (choice.why_not_gpu) console.notice("Showing the CPU alone, because " + *choice.why_not_gpu);
  console.result(show(choice.kind == DeviceKind::kGpu ? toolbox.open(choice).get() : nullptr));
  return kExitOk;
}

}  // namespace gemmflops
