#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kTf32, Arithmetic::kTurned>(const PersistentJob&, Device&);
}  // namespace gemmflops::gpu
