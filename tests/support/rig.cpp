// gemmflops with the planted kernels. With RIG_CLOCK_MHZ set, its GPUs are scripted H100s: one for
// each letter of RIG_GPUS, which is g for good, s for slow, h for hanging or d for dead. With
// RIG_CUBLAS set, they load cuBLASLt for its version.
#include <unistd.h>

#include <cstdlib>

#include "cmd/commands.hpp"
#include "device/cublas_loader.hpp"
#include "device/nvml.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

int main(int argc, char** argv) {
  using namespace gemmflops;
  Toolbox toolbox{test::all_kernels()};
  if (const char* clock = std::getenv("RIG_CLOCK_MHZ")) {
    toolbox.kernels = test::kernels_for_scripted_gpu();
    const char* count = std::getenv("RIG_GPUS");
    const std::string cards = count == nullptr ? "g" : count;
    toolbox.count_gpus = [cards] { return static_cast<int>(cards.size()); };
    toolbox.open = [clock, cards](const DeviceChoice& choice) {
      const auto ordinal = static_cast<std::size_t>(choice.ordinal);
      const char health = ordinal < cards.size() ? cards[ordinal] : 'g';
      if (health == 'd') throw DeviceError("it has fallen off the bus");
      DeviceInfo info = test::h100_sxm();
      info.id = choice.id();
      info.uuid = "GPU-" + choice.id();
      info.pci = "0000:0" + choice.id() + ":00.0";
      add_nvml_readings(info);
      if (std::getenv("RIG_CUBLAS") != nullptr) info.blas = cublas_version();
      auto gpu = std::make_unique<test::ScriptedGpu>(info);
      gpu->clock_mhz = to_number<double>(clock);
      gpu->seconds = [health](const Problem&, bool) {
        if (health == 'h') pause();
        return health == 's' ? 3e-3 : 1e-3;
      };
      return gpu;
    };
  }
  return run_cli(argc, argv, toolbox);
}
