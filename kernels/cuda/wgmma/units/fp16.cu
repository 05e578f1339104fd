#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp16>(const PersistentJob&, Device&);
}  // namespace gemmflops::gpu
