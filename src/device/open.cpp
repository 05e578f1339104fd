#include "device/open.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/open_cuda.hpp"
#include "device/remedies.hpp"
#include "device/shared_library.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

// The build passes 0 when it has no CUDA.
constexpr int kBuiltCuda = GEMMFLOPS_CUDA_VERSION;

/// The newest CUDA that the driver supports. The toolkit's stub library gives no answer.
std::optional<int> driver_cuda_version() {
  static const SharedLibrary kDriver("libcuda.so.1");
  int version = 0;
  if (!kDriver.succeeds("cuDriverGetVersion", &version) || version == 0) return std::nullopt;
  return version;
}

void require_usable_driver() {
  const std::optional<int> driver = driver_cuda_version();
  if (!driver && !driver_is_loaded()) throw DeviceError(kNoDriver);
  if (!driver) throw DeviceError("the NVIDIA driver's libcuda.so.1 won't load; reinstall it");
  if (kBuiltCuda == 0)
    throw DeviceError("this build has no CUDA; install the CUDA Toolkit and rebuild");
  // A driver runs the machine code of every toolkit of its own major version.
  if (*driver / 1000 < kBuiltCuda / 1000) {
    throw DeviceError(fmt::format(
        "the driver supports CUDA {}, and this build needs CUDA {}; update the driver or rebuild",
        cuda_version_in_words(*driver), cuda_version_in_words(kBuiltCuda)));
  }
}

}  // namespace

bool driver_library_answers() { return driver_cuda_version().has_value(); }

bool driver_is_loaded() {
  std::error_code ignored;
  return std::filesystem::exists("/dev/nvidiactl", ignored);
}

std::unique_ptr<Device> open_device(const DeviceChoice& choice) {
  if (choice.kind == DeviceKind::kCpu) return std::make_unique<CpuDevice>();
  try {
    require_usable_driver();
    if constexpr (kBuiltCuda != 0) return open_cuda_device(choice.ordinal);
  } catch (const std::runtime_error& error) {
    throw DeviceError(fmt::format(
        "can't open GPU {}: {} (--device cpu measures the CPU)", choice.ordinal,
        explain_failure_to_open(error.what(), kBuiltCuda, driver_cuda_version().value_or(0))));
  }
  return nullptr;
}

int count_gpus() {
  require_usable_driver();
  if constexpr (kBuiltCuda != 0) return count_cuda_devices();
  return 0;
}

DeviceInfo describe_gpu([[maybe_unused]] int ordinal) {
  require_usable_driver();
  if constexpr (kBuiltCuda != 0) return describe_cuda_device(ordinal);
  return {};
}

std::optional<std::string> built_cuda_version() {
  return kBuiltCuda == 0 ? std::nullopt : std::optional(cuda_version_in_words(kBuiltCuda));
}

}  // namespace gemmflops
