#include "plan/model/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "core/values.hpp"
#include "plan/model/weights.hpp"
#include "util/input_file.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostBytes = std::size_t{16} << 20;

void set_sides(Case& job, const std::array<Side, 3>& sides) {
  for (const Side& side : sides) {
    if (real(side.times) * real(ceil_div(side.value, side.shards)) <= real(kMaxExtent)) continue;
    throw BadInput(
        fmt::format("{} {} gives a side of more than {}", side.key, side.value, kMaxExtent));
  }
  job.sides = std::make_shared<const std::array<Side, 3>>(sides);
  job.problem.m = sides[0].size();
  job.problem.n = sides[1].size();
  job.problem.k = sides[2].size();
}

/// y = x·Wᵀ and, in training, dx = dy·W and dW = dyᵀ·x.
void add_products(const Weight& weight, Index tokens, bool train, ListedCase listed,
                  ShapeList& list) {
  Case& job = listed.job;
  const auto add = [&](const char* suffix, Layout layout, const std::array<Side, 3>& sides) {
    job.label = std::string(weight.name) + suffix;
    job.problem.layout = layout;
    set_sides(job, sides);
    list.cases.push_back(listed);
  };
  job.calls = weight.layers;
  job.problem.experts = weight.experts;
  Side rows{"tokens", tokens, weight.active};
  add("", {false, true}, {rows, weight.out, weight.in});
  if (!train) return;
  add(" dgrad", {false, false}, {rows, weight.in, weight.out});
  if (weight.experts > 1) {
    // Here the experts divide k, which only a batch can stand for.
    job.problem.experts = 1;
    job.problem.batch = std::min(weight.experts, rows.size());
    rows = {"", ceil_div(rows.size(), job.problem.batch)};
    job.caveat = "measured as a batch, with the rows divided evenly among the experts";
  }
  add(" wgrad", {true, false}, {weight.out, weight.in, rows});
}

/// The folder's for a config.json, and else the file's.
std::string model_name(const std::string& file) {
  const fs::path path = fs::absolute(file).lexically_normal();
  std::string name = path.filename() == "config.json" ? path.parent_path().filename() : path.stem();
  std::ranges::replace_if(name, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
  return is_utf8(name) ? std::string(trim(one_line(name))) : "";
}

}  // namespace

ShapeList model_cases(std::string_view config_text, const Step& step) {
  const ModelConfig config(config_text);
  const std::vector<Weight> weights = weights_of(config, step.shards);
  require_within_case_limit(
      real(std::ssize(weights) * std::ssize(step.tokens) * (step.train ? 3 : 1)));
  ShapeList list;
  const ModelConfig::Arithmetic plain =
      step.dtype_is_overridden ? ModelConfig::Arithmetic{Dtype::kBf16} : config.plain(list.notices);
  const ModelConfig::Arithmetic quantised = config.quantised(list.warnings).value_or(plain);
  for (const Index tokens : step.tokens) {
    for (const Weight& weight : weights) {
      ListedCase listed{{}, {"dtype", "layout", "m", "n", "k", "scale"}, true};
      listed.job.problem.dtype = (weight.quantised ? quantised : plain).dtype;
      listed.job.problem.scale = (weight.quantised ? quantised : plain).scale;
      listed.job.scenario = fmt::format("model {}, tokens {}{}{}", step.name, tokens,
                                        step.shards > 1 ? fmt::format(", tp {}", step.shards) : "",
                                        step.train ? ", train" : "");
      add_products(weight, tokens, step.train, listed, list);
    }
  }
  if (!config.assumed().empty()) {
    list.notices.push_back(fmt::format("its text_config leaves these to the family's defaults: {}",
                                       fmt::join(config.assumed(), ", ")));
  }
  list.notices.push_back(fmt::format(
      "these are its weight matrices; left out are attention's own products, biases, norms, "
      "activations, communication{}{}",
      step.train ? ", the optimiser" : "",
      config.is_multimodal() ? ", all but the text model" : ""));
  return list;
}

std::string model_file(const std::string& name) {
  std::error_code ignored;
  return fs::is_directory(name, ignored) ? (fs::path(name) / "config.json").string() : name;
}

ShapeList read_model(const Request& request) {
  if (!request.model) {
    if (request.tokens.empty() && !request.tp && !request.train.value_or(false)) return {};
    throw BadInput("--tokens, --tp and --train describe a model's step; add --model FILE");
  }
  if (!request.shape.empty() || !request.shapes.empty() || request.has_sizes()) {
    throw BadInput(
        "--model gives the sizes, so it can't be combined with --shape, --shapes, --m, --n or --k; "
        "--tokens sets m");
  }
  Step step{.name = "", .tokens = {}, .train = request.train.value_or(false)};
  step.dtype_is_overridden = request.axes.contains("dtype");
  std::set<Index> seen;
  std::vector<std::string> notices;
  for (const std::string& entry :
       request.tokens.empty() ? Request::List{"16,4096"} : request.tokens) {
    for (const Index tokens : parse_flag("tokens", entry, parse_sizes)) {
      if (seen.insert(tokens).second) step.tokens.push_back(tokens);
    }
    require_within_case_limit(real(std::ssize(step.tokens)));
    if (resembles_grouped_number(entry))
      notices.push_back("--tokens " + entry + " is a list of two; for one, leave out the comma");
  }
  if (request.tp) step.shards = parse_flag("tp", *request.tp, parse_size);
  const std::string file = model_file(*request.model);
  ShapeList list = parse_flag("model", file, [&](std::string_view) {
    const std::string text = InputFile(file).rest(kMostBytes);
    step.name = model_name(file);
    return model_cases(text, step);
  });
  list.notices.insert(list.notices.end(), notices.begin(), notices.end());
  return list;
}

}  // namespace gemmflops
