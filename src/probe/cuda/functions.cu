#include <algorithm>

#include "device/cuda/runtime.hpp"
#include "kernels/cuda/ptx/approximate.cuh"
#include "probe/functions.hpp"

namespace gemmflops {
namespace {

constexpr unsigned kThreads = 256;

// nvcc would fuse a plain x * y + z.
__device__ float unfused(float x, float y, float z) { return __fadd_rn(__fmul_rn(x, y), z); }
__device__ double unfused(double x, double y, double z) { return __dadd_rn(__dmul_rn(x, y), z); }

template <class T>
__device__ T standard(Function function, T x, T y, T z) {
  switch (function) {
    case Function::kSqrt:
      return sqrt(x);
    case Function::kRsqrt:
      return rsqrt(x);
    case Function::kExp:
      return exp(x);
    case Function::kLog:
      return log(x);
    case Function::kDiv:
      return x / y;
    case Function::kFma:
      return fma(x, y, z);
    default:
      return unfused(x, y, z);
  }
}

__device__ float fast(Function function, float x, float y) {
  switch (function) {
    case Function::kSqrt:
      return gpu::ptx::sqrt_approx(x);
    case Function::kRsqrt:
      return gpu::ptx::rsqrt_approx(x);
    case Function::kExp:
      return __expf(x);
    case Function::kLog:
      return __logf(x);
    default:
      return __fdividef(x, y);
  }
}

/// Each result takes the place of its x.
__global__ void evaluate_kernel(Function function, Precision precision, Arguments* inputs,
                                std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= count) return;
  Arguments& own = inputs[index];
  const auto x = static_cast<float>(own.x);
  const auto y = static_cast<float>(own.y);
  if (precision == Precision::kDouble) {
    own.x = standard(function, own.x, own.y, own.z);
  } else {
    own.x = precision == Precision::kFast ? fast(function, x, y)
                                          : standard(function, x, y, static_cast<float>(own.z));
  }
}

}  // namespace

std::vector<double> evaluate_on_gpu(Device& gpu, Function function, Precision precision,
                                    std::span<const Arguments> inputs) {
  const Buffer buffer = gpu.allocate(static_cast<Index>(inputs.size_bytes()));
  CHECK_CUDA(cudaMemcpy(buffer.get(), inputs.data(), inputs.size_bytes(), cudaMemcpyHostToDevice));
  evaluate_kernel<<<ceil_div(static_cast<unsigned>(inputs.size()), kThreads), kThreads>>>(
      function, precision, reinterpret_cast<Arguments*>(buffer.get()), inputs.size());
  check_launch();
  std::vector<Arguments> done(inputs.size());
  CHECK_CUDA(cudaMemcpy(done.data(), buffer.get(), inputs.size_bytes(), cudaMemcpyDeviceToHost));
  std::vector<double> results(done.size());
  std::ranges::transform(done, results.begin(), &Arguments::x);
  return results;
}

}  // namespace gemmflops
