#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp8>(const WgmmaJob& job);
template Launch wgmma_launch<Dtype::kFp8Fast>(const WgmmaJob& job);
}  // namespace gemmflops::gpu
