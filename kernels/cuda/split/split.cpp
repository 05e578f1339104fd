// fp32 results from fp16 tensor cores. With each value written as high + low, a·b is high·high +
// high·low + low·high, short of a term too small to matter. The wgmma kernel forms the three from
// one stage, and adds them outside the tensor core, whose own sums truncate. Whether the data
// allows this is known only on the device, so `register` is queued too, and one of the two does
// nothing.
#include "kernels/cuda/split/split.hpp"

#include <algorithm>

#include "device/cuda/runtime.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/split/planes.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {
namespace {

/// Shorter rows of ordinary data look peaked by chance, and the row would not say what had run.
constexpr Index kLeastDepth = 64;

}  // namespace

std::vector<Tiling> split_tilings(const Problem& problem, const DeviceInfo& gpu) {
  return tilings_on_wgmma({problem, planes_of(problem.a()), planes_of(problem.b())},
                          Arithmetic::kFp16x3, gpu);
}

Launcher split_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const SplitPlanes a(problem.a(), device);
  const SplitPlanes b(problem.b(), device);
  const Buffer hazards_buffer = device.allocate(sizeof(unsigned));
  const auto* hazards = reinterpret_cast<const unsigned*>(hazards_buffer.get());
  const Launch multiply = fp16x3_launch({{problem, a.operand(), b.operand()},
                                         tiling,
                                         {problem, tiling.splits, device},
                                         {problem, tiling, device},
                                         device.info().processors,
                                         {a.scales(), b.scales()},
                                         {hazards, kHarmlessHazards}});
  // It comes last, and without split-K, so that it overwrites whatever came before.
  const std::vector<Tiling> plain = register_tilings(problem, device.info());
  const auto whole = [](const Tiling& other) {
    return other.splits == 1 && other.stream_k.tiles == 0;
  };
  const Launch fall_back = register_launcher(problem, *std::ranges::find_if(plain, whole), device,
                                             {hazards, ~kHarmlessHazards})
                               .launch;

  const auto launch = [=](const Operands& operands, void* stream) {
    auto* found = reinterpret_cast<unsigned*>(hazards_buffer.get());
    CHECK_CUDA(cudaMemsetAsync(found, 0, sizeof *found, static_cast<cudaStream_t>(stream)));
    a.run(operands.a, found, stream);
    b.run(operands.b, found, stream);
    multiply({a.data(), b.data(), operands.c0, operands.c}, stream);
    fall_back(operands, stream);
  };
  return {tiling.name(), launch, Emulation{"fp16x3", Dtype::kFp16, 3}, wgmma_toolkit_caveat()};
}

std::vector<Launcher> prepare_split(const Problem& problem, Device& device) {
  if (problem.k >= kLeastDepth) {
    return {split_launcher(problem, split_tilings(problem, device.info()).at(0), device)};
  }
  std::vector<Launcher> launchers = prepare_register(problem, device);
  launchers.at(0).variant.insert(0, "k is too short to split: register ");
  return launchers;
}

}  // namespace gemmflops::gpu
