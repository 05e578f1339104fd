#include <map>

#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/launcher.hpp"
#include "kernels/cuda/wgmma/wgmma.hpp"

namespace gemmflops::gpu {

Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  using enum Dtype;
  using enum Arithmetic;
  // fp8 and fp8-fast differ only in their arithmetic.
  const Dtype dtype = problem.dtype == kFp8Fast ? kFp8 : problem.dtype;
  const std::map<std::pair<Dtype, Arithmetic>, Launch (*)(const PersistentJob&, Device&)> units{
      {{kTf32, kNative}, wgmma_launch<kTf32>},
      {{kTf32, kTurned}, wgmma_launch<kTf32, kTurned>},
      {{kFp16, kNative}, wgmma_launch<kFp16>},
      {{kBf16, kNative}, wgmma_launch<kBf16>},
      {{kInt8, kNative}, wgmma_launch<kInt8>},
      {{kFp8, kNative}, wgmma_launch<kFp8Fast>},
      {{kFp8, kPromoted}, wgmma_launch<kFp8>},
      {{kFp8, kBlockScaled}, wgmma_launch<kFp8, kBlockScaled>},
      {{kFp8E5m2, kPromoted}, wgmma_launch<kFp8E5m2>},
      {{kFp8E5m2, kBlockScaled}, wgmma_launch<kFp8E5m2, kBlockScaled>}};
  const auto job = PersistentJob::of(problem, tiling);
  return launcher_of(job, units.at({dtype, tiling.arithmetic})(job, device), device);
}

}  // namespace gemmflops::gpu
