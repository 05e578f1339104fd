// How far the CPU's and the GPU's results lie from the true ones, and from each other.
#pragma once

#include <optional>

#include "probe/functions.hpp"

namespace gemmflops {

/// At least 11 bits more than a double: x87's 64, or ARM's 113.
using Exact = long double;
using ExactArguments = std::array<Exact, 3>;

Exact true_value(Function function, const ExactArguments& arguments);

/// Each as the type would hold it.
Arguments rounded_to(Precision precision, const ExactArguments& arguments);

/// The distance, in units of the type's last place at `truth`. Empty where either is not finite.
std::optional<double> ulps_between(double value, Exact truth, Precision precision);

/// What each side makes of the same inputs.
struct Results {
  std::vector<Arguments> inputs;
  /// Of the inputs as they were rounded.
  std::vector<Exact> truths;
  std::vector<double> cpu;
  /// Empty without a GPU.
  std::vector<double> gpu;
};

/// `gpu` may be null.
Results evaluate(Function function, Precision precision, std::span<const ExactArguments> inputs,
                 Device* gpu);

struct Worst {
  double ulps = 0;
  Arguments input;
};

struct Accuracy {
  Function function;
  Precision precision;
  Worst cpu;
  std::optional<Worst> gpu;
  std::optional<double> differ_pct;
};

inline constexpr std::size_t kSurveyInputs = 250'000;

/// Every route of a function, on seeded inputs.
std::vector<Accuracy> survey(Function function, std::uint32_t seed, Device* gpu);

/// The routes that there are, with or without a GPU.
std::vector<Precision> precisions_of(Function function, const Device* gpu);

/// In double, from `start` on until they stop changing.
std::vector<double> newton_steps_to_sqrt(double value, double start);

}  // namespace gemmflops
