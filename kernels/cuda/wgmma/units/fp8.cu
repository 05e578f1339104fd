#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp8>(const WgmmaJob&, Device&);
template Launch wgmma_launch<Dtype::kFp8Fast>(const WgmmaJob&, Device&);
}  // namespace gemmflops::gpu
