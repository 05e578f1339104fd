#include "probe/facts.hpp"

#include "device/cpu/caches.hpp"
#include "device/cpu/loops.hpp"
#include "device/cpu/system.hpp"
#include "device/peak.hpp"
#include "util/text.hpp"

namespace gemmflops {

Facts cpu_facts(const DeviceInfo& cpu) {
  return {
      {"processors", "threads in use", cpu.processors},
      {"vector_bits", "widest vectors", vector_bits(), "bits"},
      {"cache_bytes", "last-level cache", or_null(reported_cache_bytes())},
      {"available_memory_bytes", "memory available", available_memory_bytes()},
      {"blas", "BLAS", or_null(cpu.blas)},
  };
}

Facts gpu_facts(const DeviceInfo& gpu) {
  const SmUnits units = units_per_sm(gpu);
  const auto in_all = [&](std::optional<int> each) {
    return each ? Json(*each * gpu.processors) : Json();
  };
  return {
      {"uuid", "UUID", or_null(gpu.uuid)},
      {"pci", "PCI address", or_null(gpu.pci)},
      {"compute_capability", "compute capability", capability_in_words(gpu.compute_capability)},
      {"driver", "driver", or_null(gpu.driver)},
      {"cuda", "CUDA runtime", or_null(gpu.cuda)},
      {"blas", "BLAS", or_null(gpu.blas)},
      {"processors", "SMs", gpu.processors},
      {"cores_per_sm", "CUDA cores per SM", or_null(units.fp32_cores)},
      {"cores", "CUDA cores", in_all(units.fp32_cores)},
      {"tensor_cores", "tensor cores", in_all(units.tensor_cores)},
      {"max_clock_mhz", "SM boost clock", or_null(gpu.max_clock_mhz), "MHz"},
      {"power_limit_w", "power limit", or_null(gpu.power_limit_w), "W"},
      {"cache_bytes", "L2 cache", gpu.cache_bytes},
      {"gbytes_per_s", "memory bandwidth", or_null(rounded(gpu.gbytes_per_s, 4)), "GB/s"},
  };
}

}  // namespace gemmflops
