#include "probe/facts.hpp"

#include <array>

#include "device/cuda/runtime.hpp"
#include "device/nvml.hpp"

namespace gemmflops {

Facts cuda_facts(const DeviceInfo& gpu) {
  const int ordinal = std::stoi(gpu.id);
  cudaDeviceProp card{};
  CHECK_CUDA(cudaGetDeviceProperties(&card, ordinal));
  int driver = 0;
  CHECK_CUDA(cudaDriverGetVersion(&driver));
  const int memory_kilohertz = cuda_attribute(cudaDevAttrMemoryClockRate, ordinal).value_or(0);
  constexpr std::array kModes{"default", "exclusive thread", "prohibited", "exclusive process"};
  const auto mode =
      static_cast<std::size_t>(cuda_attribute(cudaDevAttrComputeMode, ordinal).value_or(-1));
  return {
      {"memory_bytes", "memory", card.totalGlobalMem},
      {"memory_clock_mhz", "memory clock",
       memory_kilohertz > 0 ? Json(memory_kilohertz / 1e3) : Json(), "MHz"},
      {"memory_bus_bits", "memory bus", card.memoryBusWidth, "bits"},
      {"integrated", "integrated memory", card.integrated != 0},
      {"ecc", "ECC", card.ECCEnabled != 0},
      {"shared_per_sm_bytes", "shared memory per SM", card.sharedMemPerMultiprocessor},
      {"shared_per_block_bytes", "shared memory per block", card.sharedMemPerBlock},
      {"shared_per_block_opt_in_bytes", "the same, on request", card.sharedMemPerBlockOptin},
      {"constant_memory_bytes", "constant memory", card.totalConstMem},
      {"registers_per_sm", "registers per SM", card.regsPerMultiprocessor},
      {"registers_per_block", "registers per block", card.regsPerBlock},
      {"warp_size", "warp size", card.warpSize},
      {"max_threads_per_sm", "threads per SM", card.maxThreadsPerMultiProcessor},
      {"max_blocks_per_sm", "blocks per SM", card.maxBlocksPerMultiProcessor},
      {"max_threads_per_block", "threads per block", card.maxThreadsPerBlock},
      {"max_block", "largest block", card.maxThreadsDim},
      {"max_grid", "largest grid", card.maxGridSize},
      {"mig", "MIG", or_null(NvmlCard(gpu.pci).mig_enabled())},
      {"compute_mode", "compute mode", mode < kModes.size() ? Json(kModes.at(mode)) : Json()},
      {"watchdog", "watchdog on launches",
       cuda_attribute(cudaDevAttrKernelExecTimeout, ordinal) == 1},
      {"driver_cuda", "the driver's newest CUDA", cuda_version_in_words(driver)},
  };
}

}  // namespace gemmflops
