#include "device/open.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "device/cpu/cpu_device.hpp"
#include "device/cuda/open_cuda.hpp"
#include "device/shared_library.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

// The build passes 0 when it has no CUDA.
constexpr int kBuiltCuda = GEMMFLOPS_CUDA_VERSION;

constexpr const char* kNoDriver = "no NVIDIA driver is installed";

/// The newest CUDA that the driver supports. The toolkit's stub library gives no answer.
std::optional<int> driver_cuda_version() {
  static const SharedLibrary kDriver("libcuda.so.1");
  int version = 0;
  if (!kDriver.succeeds("cuDriverGetVersion", &version) || version == 0) return std::nullopt;
  return version;
}

/// A driver whose library is lost still counts: that node is broken, not a CPU node. The library
/// is asked last, since Nsight attaches to the first process that calls it, and must get the
/// worker.
bool driver_installed() {
  std::error_code ignored;
  return std::filesystem::exists("/dev/nvidiactl", ignored) || driver_cuda_version();
}

void require_usable_driver() {
  if (!driver_installed()) throw DeviceError(kNoDriver);
  const std::optional<int> driver = driver_cuda_version();
  if (!driver) throw DeviceError("the NVIDIA driver's libcuda.so.1 won't load; reinstall it");
  if (kBuiltCuda == 0)
    throw DeviceError("this build has no CUDA; install the CUDA Toolkit and rebuild");
  // A driver runs every toolkit of its own major version.
  if (*driver / 1000 < kBuiltCuda / 1000) {
    throw DeviceError(fmt::format(
        "the driver supports CUDA {}, and this build needs CUDA {}; update the driver or rebuild",
        cuda_version_in_words(*driver), cuda_version_in_words(kBuiltCuda)));
  }
}

}  // namespace

DeviceChoice choose_device(std::string_view flag) {
  const std::string name = lower_case(trim(flag));
  if (name == "cpu") return {DeviceKind::kCpu, 0, std::nullopt};
  if (name == "auto") {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && *visible == '\0') {
      return {DeviceKind::kCpu, 0, "CUDA_VISIBLE_DEVICES is empty"};
    }
    if (!driver_installed()) return {DeviceKind::kCpu, 0, kNoDriver};
    return {DeviceKind::kGpu, 0, std::nullopt};
  }
  const std::optional<int> ordinal = to_number<int>(name);
  if (!ordinal || *ordinal < 0) {
    throw BadInput(fmt::format("--device {}: choose auto, cpu, all or a GPU's number", flag));
  }
  return {DeviceKind::kGpu, *ordinal, std::nullopt};
}

std::unique_ptr<Device> open_device(const DeviceChoice& choice) {
  if (choice.kind == DeviceKind::kCpu) return std::make_unique<CpuDevice>();
  try {
    require_usable_driver();
    if constexpr (kBuiltCuda != 0) return open_cuda_device(choice.ordinal);
  } catch (const std::runtime_error& error) {
    throw DeviceError(fmt::format("can't open GPU {}: {} (--device cpu measures the CPU)",
                                  choice.ordinal, error.what()));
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
