// Compiled as the wgmma kernel is: machine code for sm_90a, and no PTX.
#include <cuda_runtime.h>

#include "device/cuda/open_cuda.hpp"

namespace gemmflops {
namespace {

__global__ void hopper_only_kernel() {}

}  // namespace

bool wgmma_code_loads() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, hopper_only_kernel);
  static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

}  // namespace gemmflops
