#include "measure/card_notes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/power_cap.hpp"
#include "device/tensor_cores.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

Text missing_unit(Dtype dtype, const DeviceInfo& gpu) {
  if (dtype == Dtype::kFp32 || dtype == Dtype::kFp64) return std::nullopt;
  if (has_tensor_cores_for(gpu, dtype).value_or(true)) return std::nullopt;
  const bool has_some = has_tensor_cores_for(gpu, Dtype::kFp16).value_or(false);
  return fmt::format("no tensor core ran, as this card has none for {}{}", name_of(dtype),
                     has_some ? " (it has for fp16)" : "");
}

Text old_cublas(const DeviceInfo& gpu) {
  constexpr std::string_view kName = "cuBLASLt ";
  constexpr std::pair kFirstForBlackwell{12, 8};
  if (gpu.compute_capability < 100 || !gpu.blas || !gpu.blas->starts_with(kName))
    return std::nullopt;
  const auto parts = split(std::string_view(*gpu.blas).substr(kName.size()), '.');
  const std::pair version{to_number<int>(parts.at(0)).value_or(0),
                          to_number<int>(parts.at(1)).value_or(0)};
  if (version >= kFirstForBlackwell) return std::nullopt;
  return *gpu.blas +
         " is older than this card, and no fair baseline: build with CUDA 12.8 or later";
}

}  // namespace

void add_card_notes(Row& row, Dtype dtype, const DeviceInfo& info) {
  if (const Text note = missing_unit(dtype, info); note && row.ok() && row.math == row.dtype)
    append_item(row.notes, *note);
  if (const Text note = old_cublas(info);
      note && row.kernel.value_or("").starts_with(kCublasKernel))
    append_item(row.notes, *note);
}

Text low_clock_warning(const Row& row, const DeviceInfo& info) {
  if (!row.clock_mhz || !info.max_clock_mhz) return std::nullopt;
  // At its cap a healthy H100 falls to two thirds of the boost clock. A card that is built for
  // little power falls further even in bursts, for which the driver gives no reason.
  constexpr double kLeastShare = 0.6;
  constexpr double kLittlePowerW = 150;
  const bool is_capped = row.throttle ? ran_at_its_own_power_cap(row)
                                      : info.power_limit_w.value_or(INFINITY) <= kLittlePowerW;
  const double share = *row.clock_mhz / *info.max_clock_mhz;
  if (share >= (is_capped ? kLeastCappedClockShare : kLeastShare)) return std::nullopt;
  return fmt::format(
      "the clock ran at only {:.0f}% of the boost clock, so the card is throttled, locked or "
      "shared",
      100 * share);
}

}  // namespace gemmflops
