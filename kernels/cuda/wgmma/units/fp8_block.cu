#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp8, Arithmetic::kBlockScaled>(const WgmmaJob&, Device&);
template Launch wgmma_launch<Dtype::kFp8E5m2, Arithmetic::kBlockScaled>(const WgmmaJob&, Device&);
}  // namespace gemmflops::gpu
