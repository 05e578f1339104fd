#include "kernels/cuda/split/split.hpp"
#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {

/// A line's first two quarters hold high parts, and the others low ones.
struct Fp16x3 : Math<Dtype::kFp32, Arithmetic::kFp16x3> {
  /// It undoes the scaling of the rows.
  using Epilogue = gpu::Epilogue<float, true>;
  static constexpr Scalar kInput = Scalar::kF16;
  static constexpr int kProducts = 6;

  /// low·high, high·low, and last high·high, so that the tensor core's truncation spares the small.
  __device__ static constexpr int2 quarters(int product) {
    return {product % 2 + (product < 2 ? 2 : 0), product % 2 + (product / 2 == 1 ? 2 : 0)};
  }
};

Launch fp16x3_launch(const PersistentJob& job, Device& device) {
  return launch_for_math<Fp16x3>(job, device);
}

}  // namespace gemmflops::gpu
