// fp32 results from fp16 tensor cores. With each value written as high + low, a·b is high·high +
// high·low + low·high, short of a term too small to matter. The wgmma kernel forms the three from
// one stage, and adds them outside the tensor core, whose own sums truncate. Whether the data
// allows this is known only on the device, so `register` is queued too, and one of the two does
// nothing.
#include "kernels/cuda/split/split.hpp"

#include <algorithm>

#include "device/cuda/runtime.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/launcher.hpp"
#include "kernels/cuda/split/planes.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {
namespace {

/// Shorter rows of ordinary data look peaked by chance, and the row would not say what had run.
constexpr Index kLeastDepth = 64;

}  // namespace

Launcher split_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const SplitPlanes a(problem.a(), device);
  const SplitPlanes b(problem.b(), device);
  const Buffer hazards_buffer = device.allocate(sizeof(unsigned));
  const auto* hazards = reinterpret_cast<const unsigned*>(hazards_buffer.get());
  Problem scaled = problem;
  scaled.scale = Scale::kRow;
  const Launch multiply = fp16x3_launch(
      {scaled, {{a.operand()}, {b.operand()}}, tiling, {hazards, kHarmlessHazards}}, device);
  // It comes last, and without split-K, so that it overwrites whatever came before.
  std::vector<Tiling> whole = tilings_of(NativeKernel::kRegister, problem, device.info());
  std::erase_if(whole, [](const Tiling& other) { return other.splits + other.stream_k.tiles > 1; });
  const Launch fall_back = register_launcher(problem, first_choice(whole, problem, device.info()),
                                             device, {hazards, ~kHarmlessHazards})
                               .launch;

  const auto launch = [=](const Operands& operands, void* stream) {
    auto* found = reinterpret_cast<unsigned*>(hazards_buffer.get());
    CHECK_CUDA(cudaMemsetAsync(found, 0, sizeof *found, static_cast<cudaStream_t>(stream)));
    a.run(operands.a, found, stream);
    b.run(operands.b, found, stream);
    multiply({a.data(), b.data(), operands.c0, operands.c, operands.bias, a.scales(), b.scales(),
              operands.expert_offsets},
             stream);
    fall_back(operands, stream);
  };
  return {tiling.name(), launch, Emulation{"fp16x3", Dtype::kFp16, 3}, toolkit_caveat()};
}

std::vector<Launcher> prepare_split(const Problem& problem, Device& device) {
  if (problem.k >= kLeastDepth) {
    const DeviceInfo& gpu = device.info();
    return {
        split_launcher(problem, first_choice(fp16x3_tilings(problem, gpu), problem, gpu), device)};
  }
  std::vector<Launcher> launchers = prepare_register(problem, device);
  launchers.at(0).variant.insert(0, "k is too short to split: register ");
  return launchers;
}

}  // namespace gemmflops::gpu
