#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp8>(const PersistentJob&, Device&);
template Launch wgmma_launch<Dtype::kFp8Fast>(const PersistentJob&, Device&);
}  // namespace gemmflops::gpu
