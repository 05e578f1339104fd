#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kTf32, Arithmetic::kTurned>(const WgmmaJob&, Device&);
}  // namespace gemmflops::gpu
