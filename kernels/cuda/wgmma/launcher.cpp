#include <map>

#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const Repack a(problem.a(), device);
  const Repack b(problem.b(), device);
  using enum Dtype;
  const std::map<Dtype, Launch (*)(const WgmmaJob&)> units{
      {kTf32, wgmma_launch<kTf32>},       {kFp16, wgmma_launch<kFp16>},
      {kBf16, wgmma_launch<kBf16>},       {kFp8, wgmma_launch<kFp8>},
      {kFp8Fast, wgmma_launch<kFp8Fast>}, {kInt8, wgmma_launch<kInt8>}};
  const Launch multiply = units.at(problem.dtype)({{problem, a.operand(), b.operand()},
                                                   tiling,
                                                   {problem, tiling.splits, device},
                                                   {problem, tiling, device},
                                                   device.info().processors});
  const auto launch = [=](Operands operands, void* stream) {
    operands.a = a.run(operands.a, stream);
    operands.b = b.run(operands.b, stream);
    multiply(operands, stream);
  };
  return {.variant = tiling.name() + describe_repacking(problem),
          .launch = launch,
          .caveat = wgmma_toolkit_caveat()};
}

}  // namespace gemmflops::gpu
