#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kTf32>(const PersistentJob&, Device&);
template Launch wgmma_launch<Dtype::kInt8>(const PersistentJob&, Device&);
}  // namespace gemmflops::gpu
