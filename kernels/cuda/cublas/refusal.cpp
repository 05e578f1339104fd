// cuBLASLt's rules, from its manual, so that a row can say which one a case breaks.
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

Refusal scale_refusal(const Problem& problem, const DeviceInfo& gpu) {
  if (problem.scale == Scale::kNone) return std::nullopt;
  if (problem.batch > 1) return "cuBLASLt has no scales for each matrix of a batch";
  if (problem.scale == Scale::kTensor) return std::nullopt;
  if (gpu.compute_capability != 90)
    return "cuBLASLt has row and block scales on compute capability 9.0 only";
  if (problem.scale == Scale::kRow) return std::nullopt;
  if (problem.experts > 1) {
    return "cuBLASLt's block scales have no stride, so a call can't take one expert's rows of them";
  }
  if (problem.m % 4 != 0) return "cuBLASLt's block scales need an m that is a multiple of 4";
  return std::nullopt;
}

Refusal fp8_refusal(const Problem& problem, const DeviceInfo& gpu) {
  if (gpu.compute_capability < 89) return "cuBLASLt's fp8 needs compute capability 8.9 or later";
  const bool any_layout = gpu.compute_capability / 10 == 10 || gpu.compute_capability / 10 == 11;
  if (!any_layout && problem.layout != Layout{false, true}) {
    return "cuBLASLt takes fp8 in layout nt only";
  }
  for (const MatrixDesc& matrix : {problem.a(), problem.b(), problem.c()}) {
    if (matrix.pitch_bytes() % 16 != 0 || matrix.line_length() * matrix.element_bytes() % 16 != 0) {
      return "cuBLASLt's fp8 needs rows of whole 16 bytes: in nt, k a multiple of 16 and n of 8, "
             "and their strides too";
    }
  }
  return scale_refusal(problem, gpu);
}

}  // namespace

Refusal cublas_refusal(const Problem& problem, const DeviceInfo& gpu) {
  if (is_fp8(problem.dtype)) return fp8_refusal(problem, gpu);
  if (problem.dtype == Dtype::kTf32 && gpu.compute_capability < 80) {
    return "cuBLASLt's tf32 needs compute capability 8.0 or later";
  }
  // Measured with 13.1: the error is 1e-10, that of constants in fp32.
  if (problem.dtype == Dtype::kFp64 && problem.epilogue.activation == Activation::kGelu)
    return "cuBLASLt's GELU is not computed to fp64's accuracy";
  if (problem.dtype == Dtype::kInt8 &&
      (problem.alpha != 1 || (problem.beta != 0 && problem.beta != 1))) {
    return "cuBLASLt's int8 takes only 0 or 1 for alpha and beta";
  }
  return std::nullopt;
}

}  // namespace gemmflops::gpu
