// gemmflops with the planted kernels. With RIG_CLOCK_MHZ set, its GPUs are scripted H100s: one for
// each letter of RIG_GPUS, which is g for good, s for slow, h for hanging or d for dead. With
// RIG_CUBLAS set, they load cuBLASLt for its version. With RIG_CARDS, they are those of
// other_cards.hpp that it names, between commas.
#include <unistd.h>

#include <cstdlib>

#include "cmd/commands.hpp"
#include "device/cublas_loader.hpp"
#include "device/nvml.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/other_cards.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

Toolbox with_h100s(std::optional<double> clock_mhz, const std::string& cards) {
  Toolbox toolbox{kernels_for_scripted_gpu()};
  toolbox.count_gpus = [cards] { return static_cast<int>(cards.size()); };
  toolbox.open = [clock_mhz, cards](const DeviceChoice& choice) {
    const auto ordinal = static_cast<std::size_t>(choice.ordinal);
    const char health = ordinal < cards.size() ? cards[ordinal] : 'g';
    if (health == 'd') throw DeviceError("it has fallen off the bus");
    DeviceInfo info = h100_sxm();
    info.id = choice.id();
    info.uuid = "GPU-" + choice.id();
    info.pci = "0000:0" + choice.id() + ":00.0";
    add_nvml_readings(info);
    if (std::getenv("RIG_CUBLAS") != nullptr) info.blas = cublas_version();
    auto gpu = std::make_unique<ScriptedGpu>(info);
    gpu->clock_mhz = clock_mhz;
    gpu->sensors = NvmlCard(info.pci).sensors();
    gpu->seconds = [health](const Problem&, bool) {
      if (health == 'h') pause();
      return health == 's' ? 3e-3 : 1e-3;
    };
    return gpu;
  };
  return toolbox;
}

/// The GPU's kernels keep their names and what they support, and compute on the CPU.
Toolbox with_other_cards(const std::vector<std::string_view>& names) {
  Toolbox toolbox;
  for (Kernel& kernel : toolbox.kernels)
    kernel.prepare = find_kernel(all_kernels(), "right", DeviceKind::kCpu)->prepare;
  const auto card = [names](int ordinal) {
    return other_card(names.at(static_cast<std::size_t>(ordinal)));
  };
  const auto describe = [card](int ordinal) {
    DeviceInfo info = card(ordinal).info();
    info.id = std::to_string(ordinal);
    return info;
  };
  toolbox.count_gpus = [count = names.size()] { return static_cast<int>(count); };
  toolbox.describe_gpu = describe;
  toolbox.open = [=](const DeviceChoice& gpu) {
    return card(gpu.ordinal).open(describe(gpu.ordinal));
  };
  return toolbox;
}

Toolbox toolbox_from_environment() {
  if (const char* names = std::getenv("RIG_CARDS")) return with_other_cards(split(names, ','));
  const char* clock = std::getenv("RIG_CLOCK_MHZ");
  if (clock == nullptr) return {all_kernels()};
  const char* cards = std::getenv("RIG_GPUS");
  return with_h100s(to_number<double>(clock), cards == nullptr ? "g" : cards);
}

}  // namespace
}  // namespace gemmflops::test

int main(int argc, char** argv) {
  return gemmflops::run_cli(argc, argv, gemmflops::test::toolbox_from_environment());
}
