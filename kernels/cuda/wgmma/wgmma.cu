#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {

Launch wgmma_launch(const WgmmaJob& job) {
  switch (job.problem.dtype) {
    case Dtype::kFp16:
      return launch_for_math<Math<Fp16Matrices, Scalar::kF16>, Dtype::kFp16>(job);
    case Dtype::kBf16:
      return launch_for_math<Math<Bf16Matrices, Scalar::kBf16>, Dtype::kBf16>(job);
    case Dtype::kTf32:
      return launch_for_math<Math<Fp32Matrices, Scalar::kTf32>, Dtype::kTf32>(job);
    case Dtype::kFp8:
      return launch_for_math<Math<Fp8Matrices, Scalar::kE4m3, Summing::kPromoted>, Dtype::kFp8>(
          job);
    case Dtype::kFp8Fast:
      return launch_for_math<Math<Fp8Matrices, Scalar::kE4m3>, Dtype::kFp8Fast>(job);
    case Dtype::kInt8:
      return launch_for_math<Math<Int8Matrices, Scalar::kI8>, Dtype::kInt8>(job);
    case Dtype::kFp32:
      return launch_for_math<Math<Fp32Matrices, Scalar::kF16, Summing::kThreeProducts>,
                             Dtype::kFp32>(job);
    case Dtype::kFp64:
      break;
  }
  throw std::logic_error("wgmma has no fp64");
}

}  // namespace gemmflops::gpu
