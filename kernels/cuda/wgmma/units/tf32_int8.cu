#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kTf32>(const WgmmaJob&, Device&);
template Launch wgmma_launch<Dtype::kInt8>(const WgmmaJob&, Device&);
}  // namespace gemmflops::gpu
