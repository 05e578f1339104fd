// Compiled for the same architectures as every kernel but the persistent one.
#include "device/cuda/open_cuda.hpp"
#include "device/cuda/runtime.hpp"

namespace gemmflops {
namespace {

__global__ void any_kernel() {}

}  // namespace

int loaded_code_capability() {
  cudaFuncAttributes attributes{};
  CHECK_CUDA(cudaFuncGetAttributes(&attributes, any_kernel));
  return attributes.ptxVersion;
}

}  // namespace gemmflops
