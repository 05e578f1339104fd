// fit_rule COST_MODEL.hpp TIMINGS.csv...: fits the cost model's constants, and rewrites them in
// the header. It first brings the estimates near the times, and then weighs above all what the
// first choice loses.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <regex>

#include "tools/refit/timings.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"

namespace gemmflops::refit {
namespace {

constexpr std::size_t kCount = std::tuple_size_v<Constants>;

/// One tiling's estimate and time in logarithms, and the estimate's slope along each constant's.
struct Point {
  double estimate;
  double time;
  std::array<float, kCount> slopes;
};
using Shape = std::vector<Point>;

Constants moved(Constants constants, const Constants& by_logarithms) {
  for (std::size_t i = 0; i < kCount; ++i) constants[i] *= std::exp(by_logarithms[i]);
  return constants;
}

std::vector<Shape> linearise(const std::vector<TimedShape>& shapes, const Constants& at) {
  constexpr double kNudge = 0.01;
  std::vector<gpu::CostModel> nudged;
  for (std::size_t i = 0; i < kCount; ++i) {
    Constants step{};
    step[i] = kNudge;
    nudged.push_back(model_of(moved(at, step)));
  }
  std::vector<Shape> points;
  for (const TimedShape& shape : shapes) {
    points.emplace_back();
    for (const Timed& timed : shape.tilings) {
      const auto estimate = [&](const gpu::CostModel& model) {
        return gpu::estimate_cycles(shape.problem, timed.tiling, shape.card, model);
      };
      const double cycles = estimate(model_of(at));
      Point point{std::log(cycles),
                  std::log(timed.microseconds * shape.card.max_clock_mhz.value_or(1)),
                  {}};
      for (std::size_t i = 0; i < kCount; ++i)
        point.slopes[i] = static_cast<float>((estimate(nudged[i]) / cycles - 1) / kNudge);
      points.back().push_back(point);
    }
  }
  return points;
}

/// Adds one shape's part of the loss's gradient. The first choice is softened to a choice by
/// chance, which makes what it loses a smooth function.
void add_gradient(const Shape& shape, const Constants& step, double error_weight,
                  Constants& gradient) {
  constexpr double kSoftness = 0.015;
  constexpr double kOutlier = 0.05;
  constexpr double kCommonErrorExcused = 0.8;
  std::array<float, kCount> by{};
  std::ranges::copy(step, by.begin());
  std::vector<double> estimates;
  double common_error = 0;
  for (const Point& point : shape) {
    estimates.push_back(point.estimate +
                        std::transform_reduce(by.begin(), by.end(), point.slopes.begin(), 0.0F));
    common_error += (estimates.back() - point.time) / real(std::ssize(shape));
  }
  const double least = std::ranges::min(estimates);
  const double fastest = std::ranges::min(shape, {}, &Point::time).time;
  // A large loss counts for more than many small ones.
  const auto loss = [&](const Point& point) {
    return (point.time - fastest) * (1 + 4 * std::min(point.time - fastest, 0.5));
  };
  const auto weight = [&](std::size_t i) { return std::exp((least - estimates[i]) / kSoftness); };
  double weights = 0;
  double expected_loss = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    weights += weight(i);
    expected_loss += weight(i) * loss(shape[i]);
  }
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const double error = estimates[i] - shape[i].time - kCommonErrorExcused * common_error;
    const double pull =
        error_weight * std::clamp(error / kOutlier, -1.0, 1.0) / real(std::ssize(shape)) +
        weight(i) / weights * (expected_loss / weights - loss(shape[i])) / kSoftness;
    for (std::size_t j = 0; j < kCount; ++j) gradient[j] += pull * shape[i].slopes[j];
  }
}

/// Adam, on the model as it is near `at`, and no further than `reach`.
Constants descend(const std::vector<Shape>& shapes, double error_weight, double reach) {
  constexpr int kSteps = 60;
  // Keeps a constant that the data says nothing about where it was.
  constexpr double kAnchor = 0.3;
  Constants step{};
  Constants mean{};
  Constants square{};
  for (int round = 1; round <= kSteps; ++round) {
    Constants gradient{};
    for (const Shape& shape : shapes) add_gradient(shape, step, error_weight, gradient);
    for (std::size_t i = 0; i < kCount; ++i) {
      gradient[i] += kAnchor * step[i];
      mean[i] = std::lerp(mean[i], gradient[i], 0.2);
      square[i] = std::lerp(square[i], gradient[i] * gradient[i], std::max(0.05, 1.0 / round));
      const double rate = reach / 10 * (1 - real(round - 1) / kSteps);
      step[i] = std::clamp(step[i] - rate * mean[i] / std::sqrt(square[i] + 1e-6), -reach, reach);
    }
  }
  return step;
}

gpu::CostModel fit(const std::vector<TimedShape>& shapes) {
  // Each round's weight of the error, and its reach.
  std::vector<std::pair<double, double>> rounds{{20, 0.4}, {20, 0.4}, {20, 0.3},
                                                {5, 0.3},  {2, 0.2},  {1, 0.2}};
  // Those are for constants that are guesses. From a good model they lead to a worse one.
  constexpr double kLossOfAGoodModel = 1.025;
  const double loss = mean_loss(shapes, {});
  if (loss < kLossOfAGoodModel) rounds.clear();
  rounds.insert(rounds.end(), {{0.3, 0.15}, {0.2, 0.1}, {0.2, 0.1}, {0.2, 0.05}, {0.2, 0.05}});
  Constants constants = constants_of({});
  fmt::print("the first choice loses {:.2f}%", 100 * (loss - 1));
  for (const auto& [error_weight, reach] : rounds) {
    constants = moved(constants, descend(linearise(shapes, constants), error_weight, reach));
    fmt::print(", {:.2f}%", 100 * (mean_loss(shapes, model_of(constants)) - 1));
  }
  fmt::print("\n");
  return model_of(constants);
}

/// Far more people run a suite's case, or a real model's product, than any one random shape.
void weigh_by_use(std::vector<TimedShape>& shapes) {
  const std::map<std::string, std::size_t> weights{
      {"suite", 20}, {"llm", 2}, {"scaled", 2}, {"experts", 3}};
  for (const TimedShape& shape : std::vector(shapes)) {
    if (weights.contains(shape.label))
      shapes.insert(shapes.end(), weights.at(shape.label) - 1, shape);
  }
}

/// The constants are the header's numbers that have a decimal point, in order.
void rewrite(const std::string& header, const Constants& constants) {
  std::string rest = InputFile(header).rest(InputFile::kChunkBytes);
  std::string text;
  const std::regex number(R"(\d+\.\d+)");
  std::smatch found;
  for (const double constant : constants) {
    if (!std::regex_search(rest, found, number)) throw BadInput(header + " is not the cost model");
    const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(constant))), 1, 6);
    text += found.prefix().str() + fmt::format("{:.{}f}", constant, decimals);
    rest = found.suffix();
  }
  if (std::regex_search(rest, number)) throw BadInput(header + " has more numbers than the model");
  if (!(std::ofstream(header) << text << rest << std::flush))
    throw BadInput("can't write " + header);
}

}  // namespace
}  // namespace gemmflops::refit

int main(int argc, char** argv) {
  using namespace gemmflops::refit;
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    std::vector<TimedShape> shapes;
    for (std::size_t i = 1; i < words.size(); ++i)
      std::ranges::copy(read_timings(words[i]), std::back_inserter(shapes));
    std::erase_if(shapes, [](const TimedShape& shape) { return shape.tilings.empty(); });
    weigh_by_use(shapes);
    if (shapes.empty()) throw gemmflops::BadInput("usage: fit_rule COST_MODEL.hpp TIMINGS.csv...");
    rewrite(words[0], constants_of(fit(shapes)));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
