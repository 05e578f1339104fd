#include "kernels/support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/case.hpp"

namespace gemmflops {
namespace {

struct FeatureInfo {
  Feature feature;
  std::string_view name;
  bool (*is_in)(const Problem&);
};

constexpr auto kFeatures = std::to_array<FeatureInfo>({
    {Feature::kTransposes, "transposes", [](const Problem& p) { return p.layout != Layout{}; }},
    {Feature::kBatch, "batch", [](const Problem& p) { return p.batch > 1; }},
    {Feature::kAlphaBeta, "alpha or beta",
     [](const Problem& p) { return p.alpha != 1 || p.beta != 0; }},
    {Feature::kEpilogue, "epilogue", [](const Problem& p) { return p.epilogue != Fusion{}; }},
    {Feature::kOutputType, "other output type",
     [](const Problem& p) { return p.c().scalar != describe(p.dtype).output; }},
    {Feature::kScales, "scales", [](const Problem& p) { return p.scale != Scale::kNone; }},
    {Feature::kStrides, "padded strides",
     [](const Problem& p) { return p.a().has_gaps() || p.b().has_gaps() || p.c().has_gaps(); }},
    {Feature::kExperts, "experts", [](const Problem& p) { return p.experts > 1; }},
});

}  // namespace

Support Support::everything() {
  Support support;
  for (const DtypeInfo& info : kDtypes) support.dtypes.push_back(info.dtype);
  for (const FeatureInfo& info : kFeatures) support.features.push_back(info.feature);
  return support;
}

Support Support::only(std::vector<Dtype> these) const {
  Support support = *this;
  support.dtypes = std::move(these);
  return support;
}

Support Support::without(Feature feature) const {
  Support support = *this;
  std::erase(support.features, feature);
  return support;
}

Refusal Support::refusal(const Problem& problem, const DeviceInfo& device) const {
  if (device.compute_capability < oldest_capability ||
      device.compute_capability > newest_capability) {
    return fmt::format("this kernel needs compute capability {}{}",
                       capability_in_words(oldest_capability),
                       oldest_capability == newest_capability ? "" : " or later");
  }
  if (std::ranges::count(dtypes, problem.dtype) == 0) {
    std::vector<std::string_view> names(dtypes.size());
    std::ranges::transform(dtypes, names.begin(), [](Dtype dtype) { return name_of(dtype); });
    return fmt::format("this kernel takes {}", fmt::join(names, ", "));
  }
  for (const FeatureInfo& info : kFeatures) {
    if (info.is_in(problem) && std::ranges::count(features, info.feature) == 0)
      return fmt::format("this kernel takes no {}", info.name);
  }
  return rules ? rules(problem, device) : std::nullopt;
}

}  // namespace gemmflops
