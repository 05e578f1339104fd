#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmflops {

enum class Fill : std::uint8_t { kNormal, kUniform, kPositive, kZeros };
enum class Cache : std::uint8_t { kCold, kWarm };

// Each list is in the order of its type's values.
inline constexpr std::array<std::string_view, 4> kFillNames{"normal", "uniform", "positive",
                                                            "zeros"};
inline constexpr std::array<std::string_view, 2> kCacheNames{"cold", "warm"};
inline constexpr std::array<std::string_view, 4> kLayoutNames{"nn", "nt", "tn", "tt"};
inline constexpr std::array<std::string_view, 6> kEpilogueNames{"none", "relu",      "gelu",
                                                                "bias", "bias-relu", "bias-gelu"};
inline constexpr std::array<std::string_view, 4> kScaleNames{"none", "tensor", "row", "block"};
inline constexpr std::array<std::string_view, 3> kRoutingNames{"even", "random", "skewed"};

constexpr Layout layout_at(std::size_t index) { return {index >= 2, index % 2 == 1}; }
constexpr Fusion epilogue_at(std::size_t index) {
  return {index >= 3, static_cast<Activation>(index % 3)};
}

constexpr std::string_view name_of(Dtype dtype) { return describe(dtype).name; }
constexpr std::string_view name_of(Fill fill) {
  return kFillNames.at(static_cast<std::size_t>(fill));
}
constexpr std::string_view name_of(Cache cache) {
  return kCacheNames.at(static_cast<std::size_t>(cache));
}
constexpr std::string_view name_of(Layout layout) {
  return kLayoutNames.at((layout.a_transposed ? 2U : 0U) + (layout.b_transposed ? 1U : 0U));
}
constexpr std::string_view name_of(Fusion epilogue) {
  return kEpilogueNames.at((epilogue.bias ? 3 : 0) + static_cast<std::size_t>(epilogue.activation));
}
constexpr std::string_view name_of(Scale scale) {
  return kScaleNames.at(static_cast<std::size_t>(scale));
}
constexpr std::string_view name_of(Routing routing) {
  return kRoutingNames.at(static_cast<std::size_t>(routing));
}
constexpr std::string_view name_of(Scalar scalar) {
  constexpr std::array kNames{"fp64", "fp32", "tf32",  "fp16", "bf16",
                              "e4m3", "int8", "int32", "e5m2"};
  return kNames.at(static_cast<std::size_t>(scalar));
}

inline constexpr Index kMaxExperts = 65536;
inline constexpr std::uint32_t kDefaultSeed = 1;
inline constexpr double kDefaultMaxSeconds = 10;

/// The kernel that runs what a program gets from cuBLASLt: its first choice.
inline constexpr const char* kCublasKernel = "cublas";

/// Which kernels to measure, and how. The cases of a sweep share one.
struct Method {
  std::vector<std::string> kernels;
  /// Empty: the first of the device's library kernels that ran.
  std::string baseline;
  double max_seconds = kDefaultMaxSeconds;
  std::optional<int> samples;
  /// Back-to-back load for this long, in place of bursts.
  std::optional<double> sustain_seconds;
  bool once = false;
  bool transfers = false;
  bool verify_full = false;
  std::optional<double> peak_gflops;

  bool operator==(const Method&) const = default;
};

/// A side of a product in a model's own terms: `times` one GPU's share of a key's value.
struct Side {
  /// Such as "vocab_size". Empty for a size that is no one key's.
  std::string_view key;
  Index value = 0;
  Index times = 1;
  Index shards = 1;

  [[nodiscard]] Index size() const { return times * ceil_div(value, shards); }
};

/// What makes a case of `--advise` out of another.
struct Resize {
  /// A Side's key, or "size".
  std::string_view key;
  Index from = 0;
  Index to = 0;
  /// The other's m, n and k.
  std::array<Index, 3> replaces = {};
};

/// One problem with its data. It gives a row for each kernel.
struct Case {
  std::optional<std::string> label = {};
  Problem problem;
  Fill fill = Fill::kNormal;
  Cache cache = Cache::kCold;
  std::uint32_t seed = kDefaultSeed;
  /// How often a log or a shape file has it.
  std::optional<std::int64_t> calls = {};
  /// How it differs from the product in a log that it stands for.
  std::optional<std::string> caveat = {};
  std::shared_ptr<const Method> method = {};
  /// The ways of running a program whose total it counts in: "dtype fp8, scale row; ...".
  std::optional<std::string> scenario = {};
  /// m, n and k, for a model's product.
  std::shared_ptr<const std::array<Side, 3>> sides = {};
  std::optional<Resize> resize = {};
};

}  // namespace gemmflops
