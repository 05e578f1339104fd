// Puts the rule of tiling/rules.hpp to work. Nothing here calls cuBLAS.
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/split/split.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/cuda/tiling/shortfall.hpp"
#include "util/errors.hpp"

namespace gemmflops::gpu {
namespace {

Launcher with_shortfall(Launcher launcher, const Problem& problem, const DeviceInfo& gpu) {
  if (!launcher.caveat) launcher.caveat = shortfall_on(gpu, problem);
  return launcher;
}

std::vector<Launcher> prepare_one(NativeKernel kernel, const Problem& problem, Device& device) {
  const DeviceInfo& gpu = device.info();
  const Tiling tiling = first_choice(tilings_of(kernel, problem, gpu), problem, gpu);
  return {with_shortfall(launcher_for(problem, tiling, device), problem, gpu)};
}

std::vector<Launcher> prepare_shortlist(const Problem& problem, Device& device, std::size_t count) {
  const DeviceInfo& gpu = device.info();
  const Index free_at_first = device.free_bytes();
  const std::vector<Tiling> tilings =
      within_memory(native_tilings(problem, gpu), problem, free_at_first);
  std::vector<Launcher> launchers;
  for (const Tiling& tiling : shortlist(tilings, problem, gpu, count)) {
    try {
      launchers.push_back(with_shortfall(launcher_for(problem, tiling, device), problem, gpu));
    } catch (const OutOfMemory&) {
      if (launchers.empty()) throw;
      break;
    }
    launchers.back().variant.insert(0, tiling.kernel_name() + ' ');
    // Each has scratch of its own, and the case's other kernels need some too.
    if (count > 1 && device.free_bytes() < free_at_first / 2) break;
  }
  return launchers;
}

}  // namespace

Launcher launcher_for(const Problem& problem, const Tiling& tiling, Device& device) {
  if (tiling.arithmetic == Arithmetic::kFp16x3) return split_launcher(problem, tiling, device);
  switch (tiling.kernel) {
    case NativeKernel::kGemv:
      return gemv_launcher(problem, tiling, device);
    case NativeKernel::kRegister:
      return register_launcher(problem, tiling, device);
    case NativeKernel::kTuringMma:
    case NativeKernel::kMma:
      return mma_launcher(problem, tiling, device);
    case NativeKernel::kWgmma:
      return wgmma_launcher(problem, tiling, device);
    case NativeKernel::kDmma:
      return dmma_launcher(problem, tiling, device);
    case NativeKernel::kFfma:
      return ffma_launcher(problem, tiling, device);
    default:
      return prepare_tiled(problem, device).at(0);
  }
}

std::vector<Launcher> prepare_register(const Problem& problem, Device& device) {
  return prepare_one(NativeKernel::kRegister, problem, device);
}

std::vector<Launcher> prepare_mma(const Problem& problem, Device& device) {
  DeviceInfo without_wgmma = device.info();
  without_wgmma.lacks_wgmma_code = true;
  const NativeKernel form =
      mma_kernel_for(problem.dtype, without_wgmma).value_or(NativeKernel::kTiled);
  return {with_shortfall(prepare_one(form, problem, device).at(0), problem, without_wgmma)};
}

std::vector<Launcher> prepare_wgmma(const Problem& problem, Device& device) {
  return prepare_one(NativeKernel::kWgmma, problem, device);
}

std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device) {
  return prepare_shortlist(problem, device, 1);
}

std::vector<Launcher> prepare_tuned_best(const Problem& problem, Device& device) {
  constexpr std::size_t kCandidates = 24;
  return prepare_shortlist(problem, device, kCandidates);
}

}  // namespace gemmflops::gpu
