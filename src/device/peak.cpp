// Rates and clocks are those of NVIDIA's datasheets, whitepapers and CUDA Programming Guide.
#include "device/peak.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "device/tensor_cores.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr int kNone = 0;
constexpr int kUnknown = -1;

/// Dense operations per SM per clock, a multiply-add counting as two. Sums are in fp32 or int32.
struct TensorRates {
  int tf32 = kNone;
  int fp16 = kNone;
  int bf16 = kNone;
  int fp8 = kNone;
  int int8 = kNone;
  int fp64 = kNone;
};

struct Architecture {
  int compute_capability;
  /// Empty for the general case; otherwise words of the names of the cards that differ from it.
  std::string_view cards;
  int fp32_lanes;
  int fp64_lanes;
  TensorRates tensor;
};

constexpr TensorRates kUnknownRates{kUnknown, kUnknown, kUnknown, kUnknown, kUnknown, kNone};

// The first match counts, so exceptions stand before their general case.
constexpr auto kArchitectures = std::to_array<Architecture>({
    {30, "", 192, 8, {}},
    {35, "titan", 192, 64, {}},
    {35, "geforce", 192, 8, {}},
    {35, "", 192, 64, {}},
    {37, "", 192, 64, {}},
    {50, "", 128, 4, {}},
    {52, "", 128, 4, {}},
    {60, "", 64, 32, {}},
    {61, "", 128, 4, {}},
    {70, "", 64, 32, {kNone, 1024}},
    {75, "gtx t400 t500 t550 t600 t1000 t1200 t2000 mx450 mx550", 64, 2, {}},
    {75, "geforce", 64, 2, {kNone, 512, kNone, kNone, 2048}},
    {75, "", 64, 2, {kNone, 1024, kNone, kNone, 2048}},
    {80, "cmp", kUnknown, kUnknown, kUnknownRates},  // Mining cards are throttled.
    {80, "", 64, 32, {1024, 2048, 2048, kNone, 4096, 128}},
    {86, "geforce", 128, 2, {256, 512, 512, kNone, 2048}},
    {86, "a10g", 128, 2, {256, 512, 512, kNone, kUnknown}},
    {86, "", 128, 2, {512, 1024, 1024, kNone, 2048}},
    {87, "", 128, 2, {1024, 2048, 2048, kNone, 4096}},
    {89, "geforce", 128, 2, {256, 512, 512, 1024, 2048}},
    {89, "l40 l20", 128, 2, {256, 512, 512, 1024, 1024}},
    {89, "", 128, 2, {512, 1024, 1024, 2048, 2048}},
    {90, "h20", 128, kUnknown, {512, 1024, 1024, 2048, 2048}},
    {90, "h800", 128, 2, {2048, 4096, 4096, 8192, 8192}},
    {90, "", 128, 64, {2048, 4096, 4096, 8192, 8192, 256}},
    {100, "", 128, 64, {4096, 8192, 8192, 16384, 16384, 128}},
    {103, "", 128, 2, {4096, 8192, 8192, 16384, 512}},
    {110, "", 128, 2, {4096, 8192, 8192, 16384, 16384}},
    // The datasheets halve fp8 too, but the block-scaled instruction runs at the full rate.
    {120, "geforce", 128, 2, {256, 512, 512, 2048, 2048}},
    {120, "", 128, 2, {512, 1024, 1024, 2048, 2048}},
    {121, "", 128, 2, kUnknownRates},
});

/// The clocks behind a card's datasheet.
struct RatedCard {
  int compute_capability;
  std::string_view words;
  int mhz;
  /// Some datasheets quote the tensor types narrower than fp64 at a lower clock.
  int tensor_mhz = mhz;
  int int8_mhz = tensor_mhz;
};

constexpr auto kRatedCards = std::to_array<RatedCard>({
    {30, "k600", 876},
    {30, "gtx 660 ti", 915},
    {35, "k40", 875},
    {35, "gtx 780 ti", 876},
    {37, "k80", 875},
    {50, "gtx 750 ti", 1020},
    {52, "gtx 970", 1178},
    {60, "p100 sxm2", 1480},
    {61, "gtx 1080 ti", 1582},
    {70, "v100 sxm2", 1530},
    {75, "t4", 1590},
    {75, "gtx 1660 ti", 1770},
    {80, "a100", 1410},
    {80, "a30", 1440},
    {86, "a10", 1695},
    {86, "a10g", 1710},
    {86, "rtx a6000", 1800},
    {86, "rtx 3090", 1695},
    {87, "agx orin 64gb", 1300},
    {89, "rtx 4090", 2520},
    {89, "l4", 2040},
    {89, "l40", 2490},
    {89, "l40s", 2520},
    {89, "rtx 6000 ada", 2505},
    {90, "h100 pcie", 1755, 1620},
    {90, "h100 nvl", 1785, 1545},
    {90, "h100", 1980, 1830},
    {90, "h800 pcie", 1755, 1620},
    {90, "h800", 1980, 1830},
    {90, "h200 nvl", 1785, 1545},
    {90, "h200", 1980, 1830},
    {90, "gh200", 1980, 1830},
    {100, "b200", 1965, 1856},
    {103, "b300", 2032, 1856, 2032},
    {110, "thor t5000", 1570},
    {120, "rtx 5090", 2407},
    {120, "rtx pro 6000 workstation", 2617},
});

/// A name with one of these is another card than the name without it.
constexpr std::string_view kVariantWords = "ti super d laptop mobile max nvl";

std::vector<std::string> words_of(std::string_view name) {
  std::string spaced = lower_case(name);
  std::ranges::replace_if(
      spaced, [](char letter) { return letter == '-' || letter == '(' || letter == ')'; }, ' ');
  const std::vector<std::string_view> words = split(spaced, ' ');
  return {words.begin(), words.end()};
}

bool has_word(std::string_view name, const std::string& word) {
  return std::ranges::count(words_of(name), word) > 0;
}

const Architecture* find_architecture(const DeviceInfo& gpu) {
  const auto in_name = [&](const std::string& word) { return has_word(gpu.name, word); };
  const auto* found = std::ranges::find_if(kArchitectures, [&](const Architecture& entry) {
    return entry.compute_capability == gpu.compute_capability &&
           (entry.cards.empty() || std::ranges::any_of(words_of(entry.cards), in_name));
  });
  return found == kArchitectures.end() ? nullptr : found;
}

const RatedCard* find_rated_card(const DeviceInfo& gpu) {
  const auto in_name = [&](const std::string& word) { return has_word(gpu.name, word); };
  const auto* found = std::ranges::find_if(kRatedCards, [&](const RatedCard& card) {
    const auto sets_apart = [&](const std::string& word) {
      return in_name(word) && !has_word(card.words, word);
    };
    return card.compute_capability == gpu.compute_capability &&
           std::ranges::all_of(words_of(card.words), in_name) &&
           std::ranges::none_of(words_of(kVariantWords), sets_apart);
  });
  return found == kRatedCards.end() ? nullptr : found;
}

struct Unit {
  int rate;
  bool tensor;
};

Unit best_unit(const Architecture& architecture, Dtype dtype) {
  const TensorRates& tensor = architecture.tensor;
  const Unit fp32_fma{2 * architecture.fp32_lanes, false};
  const auto or_else = [](int tensor_rate, Unit plain) {
    return tensor_rate == kNone ? plain : Unit{tensor_rate, true};
  };
  switch (dtype) {
    case Dtype::kFp64:
      return or_else(tensor.fp64, {2 * architecture.fp64_lanes, false});
    case Dtype::kFp32:
      return fp32_fma;
    case Dtype::kTf32:
      return or_else(tensor.tf32, fp32_fma);
    case Dtype::kFp16:
      return or_else(tensor.fp16, fp32_fma);
    case Dtype::kBf16:
      return or_else(tensor.bf16, fp32_fma);
    case Dtype::kFp8:
    case Dtype::kFp8Fast:
    case Dtype::kFp8E5m2:
      return or_else(tensor.fp8, fp32_fma);
    case Dtype::kInt8:
      break;
  }
  return or_else(tensor.int8, {kUnknown, false});
}

int rated_mhz(const RatedCard& card, Dtype dtype, Unit unit) {
  if (!unit.tensor || dtype == Dtype::kFp64) return card.mhz;
  return dtype == Dtype::kInt8 ? card.int8_mhz : card.tensor_mhz;
}

}  // namespace

SmUnits units_per_sm(const DeviceInfo& gpu) {
  const Architecture* architecture = find_architecture(gpu);
  if (architecture == nullptr) return {};
  const auto known = [](int count) {
    return count == kUnknown ? std::nullopt : std::optional(count);
  };
  const int tensor_cores = gpu.compute_capability < 80 ? 8 : 4;
  return {known(architecture->fp32_lanes), known(architecture->fp64_lanes),
          architecture->tensor.fp16 == kNone ? 0 : tensor_cores, architecture->tensor.fp64 > 0};
}

std::optional<bool> has_tensor_cores_for(const DeviceInfo& gpu, Dtype dtype) {
  const Architecture* architecture = find_architecture(gpu);
  if (architecture == nullptr) return std::nullopt;
  return best_unit(*architecture, dtype).tensor;
}

Peak gpu_peak(const DeviceInfo& gpu, Dtype dtype) {
  Peak peak;
  const Architecture* architecture = find_architecture(gpu);
  const Unit unit =
      architecture == nullptr ? Unit{kUnknown, false} : best_unit(*architecture, dtype);
  if (unit.rate < 0) {
    peak.basis =
        fmt::format("no {} rate is known for this card (compute capability {}); --peak sets one",
                    describe(dtype).name, capability_in_words(gpu.compute_capability));
    return peak;
  }
  peak.flop_per_clock = static_cast<double>(gpu.processors) * unit.rate;

  const RatedCard* card = find_rated_card(gpu);
  const std::optional<double> mhz =
      card == nullptr ? gpu.max_clock_mhz : rated_mhz(*card, dtype, unit);
  if (!mhz) {
    peak.basis = "the driver reports no clock; --peak sets one";
    return peak;
  }
  peak.gflops = *peak.flop_per_clock * *mhz / 1e3;
  peak.source = card == nullptr ? "max_clock" : "rated";
  peak.basis = fmt::format("{} SMs x {} FLOP/clock x {:.0f} MHz ({}, {})", gpu.processors,
                           unit.rate, *mhz, unit.tensor ? "tensor cores" : "CUDA cores",
                           card == nullptr ? "boost clock" : "datasheet clock");
  return peak;
}

std::optional<double> unreachable_gflops(const DeviceInfo& gpu) {
  // For overclocking, and for schemes such as Strassen's that save multiplications.
  constexpr double kMargin = 1.5;
  const Architecture* architecture = find_architecture(gpu);
  if (architecture == nullptr || architecture->tensor.fp16 == kUnknown || !gpu.max_clock_mhz) {
    return std::nullopt;
  }
  const TensorRates& tensor = architecture->tensor;
  // Without tensor cores, a lane does at most four int8 multiply-adds at once. With them, no card's
  // int8 is more than four times its fp16.
  const int rate = std::max({8 * architecture->fp32_lanes, tensor.fp16, tensor.fp8,
                             tensor.int8 == kUnknown ? 4 * tensor.fp16 : tensor.int8});
  return kMargin * gpu.processors * rate * *gpu.max_clock_mhz / 1e3;
}

}  // namespace gemmflops
