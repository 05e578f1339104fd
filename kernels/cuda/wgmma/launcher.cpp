#include <map>

#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/launcher.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  using enum Dtype;
  using Units = std::map<Dtype, Launch (*)(const PersistentJob&, Device&)>;
  constexpr Arithmetic kScaled = Arithmetic::kBlockScaled;
  const Units plain{{kTf32, wgmma_launch<kTf32>},       {kFp16, wgmma_launch<kFp16>},
                    {kBf16, wgmma_launch<kBf16>},       {kFp8, wgmma_launch<kFp8>},
                    {kFp8Fast, wgmma_launch<kFp8Fast>}, {kFp8E5m2, wgmma_launch<kFp8E5m2>},
                    {kInt8, wgmma_launch<kInt8>}};
  // Block scales can only be applied outside the tensor core, so with them fp8-fast promotes too.
  const Units scaled{{kFp8, wgmma_launch<kFp8, kScaled>},
                     {kFp8Fast, wgmma_launch<kFp8, kScaled>},
                     {kFp8E5m2, wgmma_launch<kFp8E5m2, kScaled>}};
  const Arithmetic arithmetic = tiling.arithmetic;
  const auto job = PersistentJob::of(problem, tiling);
  const Launch launch =
      arithmetic == Arithmetic::kTurned
          ? wgmma_launch<kTf32, Arithmetic::kTurned>(job, device)
          : (arithmetic == kScaled ? scaled : plain).at(problem.dtype)(job, device);
  return launcher_of(job, launch, device);
}

}  // namespace gemmflops::gpu
