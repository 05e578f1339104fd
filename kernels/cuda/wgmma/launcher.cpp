#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/wgmma/toolkit.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  const Repack a(Operand::a_of(problem), device);
  const Repack b(Operand::b_of(problem), device);
  const SplitK split_k(problem, tiling.splits, device);
  const Launch multiply = wgmma_launch({problem,
                                        tiling,
                                        a.operand(),
                                        b.operand(),
                                        split_k.partial_sums(),
                                        TailScratch(problem, tiling, device),
                                        {},
                                        device.info().processors});
  const auto launch = [=](const Operands& operands, void* stream) {
    multiply({a.run(operands.a, stream), b.run(operands.b, stream), operands.c0, operands.c},
             stream);
    split_k.reduce(operands, stream);
  };
  return {.variant = tiling.name() + describe_repacking(problem),
          .launch = launch,
          .caveat = wgmma_toolkit_caveat()};
}

}  // namespace gemmflops::gpu
