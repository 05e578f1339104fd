// Puts the rules of tiling/rules.cpp to work. Nothing here calls cuBLAS.
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/tiling/rules.hpp"

namespace gemmflops::gpu {

std::vector<Launcher> prepare_register(const Problem& problem, Device& device) {
  return {register_launcher(problem, register_tilings(problem, device.info()).at(0), device)};
}

std::vector<Launcher> prepare_mma(const Problem& problem, Device& device) {
  return {mma_launcher(problem, mma_tilings(problem, device.info()).at(0), device)};
}

std::vector<Launcher> prepare_wgmma(const Problem& problem, Device& device) {
  return {wgmma_launcher(problem, wgmma_tilings(problem, device.info()).at(0), device)};
}

std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device) {
  const auto named = [](const char* name, std::vector<Launcher> launchers) {
    for (Launcher& launcher : launchers) launcher.variant.insert(0, std::string(name) + ' ');
    return launchers;
  };
  switch (choose_native_kernel(problem, device.info())) {
    case NativeKernel::kRegister:
      return named("register", prepare_register(problem, device));
    case NativeKernel::kMma:
      return named("mma", prepare_mma(problem, device));
    case NativeKernel::kWgmma:
      return named("wgmma", prepare_wgmma(problem, device));
    case NativeKernel::kTiled:
      break;
  }
  return named("tiled", prepare_tiled(problem, device));
}

}  // namespace gemmflops::gpu
