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
  // In the order of NativeKernel.
  constexpr std::array kKernels{
      std::pair{"tiled ", &prepare_tiled}, std::pair{"register ", &prepare_register},
      std::pair{"mma ", &prepare_mma}, std::pair{"wgmma ", &prepare_wgmma}};
  const auto& [name, prepare] =
      kKernels.at(static_cast<std::size_t>(choose_native_kernel(problem, device.info())));
  std::vector<Launcher> launchers = prepare(problem, device);
  launchers.at(0).variant.insert(0, name);
  return launchers;
}

}  // namespace gemmflops::gpu
