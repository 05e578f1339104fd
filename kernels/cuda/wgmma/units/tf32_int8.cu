#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kTf32>(const WgmmaJob& job);
template Launch wgmma_launch<Dtype::kInt8>(const WgmmaJob& job);
}  // namespace gemmflops::gpu
