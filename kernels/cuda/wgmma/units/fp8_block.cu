#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {
template Launch wgmma_launch<Dtype::kFp8, Arithmetic::kBlockScaled>(const PersistentJob&, Device&);
template Launch wgmma_launch<Dtype::kFp8E5m2, Arithmetic::kBlockScaled>(const PersistentJob&,
                                                                        Device&);
}  // namespace gemmflops::gpu
