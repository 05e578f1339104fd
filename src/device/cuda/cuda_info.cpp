#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "device/cublas_loader.hpp"
#include "device/cuda/open_cuda.hpp"
#include "device/cuda/runtime.hpp"
#include "device/gpu_memory.hpp"

namespace gemmflops {
namespace {

std::string uuid_in_words(const cudaUUID_t& uuid) {
  const auto hex = [&](std::size_t first, std::size_t count) {
    return fmt::join(std::span(reinterpret_cast<const unsigned char*>(uuid.bytes) + first, count),
                     "");
  };
  return fmt::format("GPU-{:02x}-{:02x}-{:02x}-{:02x}-{:02x}", hex(0, 4), hex(4, 2), hex(6, 2),
                     hex(8, 2), hex(10, 6));
}

std::optional<std::string> cublas_if_any() {
  try {
    return cublas_version();
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

void require_ordinal(int ordinal) {
  const int count = count_cuda_devices();
  if (ordinal < count) return;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  throw DeviceError(
      fmt::format("the driver finds {}{}",
                  count == 0 ? "no card" : fmt::format("{} card(s), numbered from 0", count),
                  visible == nullptr ? "" : fmt::format(" with CUDA_VISIBLE_DEVICES={}", visible)));
}

}  // namespace

GpuMemory cuda_memory(int ordinal) {
  return {cuda_attribute(cudaDevAttrIntegrated, ordinal) == 1,
          cuda_attribute(cudaDevAttrMemoryClockRate, ordinal).value_or(0),
          cuda_attribute(cudaDevAttrGlobalMemoryBusWidth, ordinal).value_or(0)};
}

DeviceInfo describe_cuda_device(int ordinal) {
  require_ordinal(ordinal);
  cudaDeviceProp properties{};
  CHECK_CUDA(cudaGetDeviceProperties(&properties, ordinal));
  DeviceInfo gpu;
  gpu.kind = DeviceKind::kGpu;
  gpu.id = std::to_string(ordinal);
  gpu.name = properties.name;
  gpu.compute_capability = 10 * properties.major + properties.minor;
  gpu.processors = properties.multiProcessorCount;
  gpu.cache_bytes = properties.l2CacheSize;
  gpu.uuid = uuid_in_words(properties.uuid);
  if (const auto kilohertz = cuda_attribute(cudaDevAttrClockRate, ordinal); kilohertz > 0) {
    gpu.max_clock_mhz = kilohertz.value_or(0) / 1e3;
  }
  gpu.unreachable_gflops = unreachable_gflops(gpu);
  gpu.gbytes_per_s = cuda_memory(ordinal).gbytes_per_s();
  std::array<char, 32> pci{};
  if (cudaDeviceGetPCIBusId(pci.data(), pci.size(), ordinal) == cudaSuccess) gpu.pci = pci.data();
  static_cast<void>(cudaGetLastError());  // Some platforms have no address.

  int runtime = 0;
  CHECK_CUDA(cudaRuntimeGetVersion(&runtime));
  gpu.cuda = cuda_version_in_words(runtime);
  int newest_for_driver = 0;
  CHECK_CUDA(cudaDriverGetVersion(&newest_for_driver));
  gpu.overlaps_in_graphs = std::min(runtime, newest_for_driver) >= 12030;
  gpu.blas = cublas_if_any();
  add_nvml_readings(gpu);
  return gpu;
}

int count_cuda_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaErrorNoDevice) check_cuda(status, "cudaGetDeviceCount");
  return count;
}

}  // namespace gemmflops
