// What every call to cuBLAS needs. It is column-major, so it is asked for Cᵀ = Bᵀ·Aᵀ, which has the
// same bytes as our row-major C: its first operand is our B, and our layout nt is its TN.
#pragma once

#include <cublasLt.h>
#include <fmt/format.h>

#include <array>
#include <memory>
#include <string>
#include <type_traits>

#include "core/problem.hpp"
#include "device/cublas_loader.hpp"
#include "util/errors.hpp"

#define CUBLAS(function) \
  reinterpret_cast<decltype(&(function))>(::gemmflops::cublas_symbol(#function))

namespace gemmflops::gpu::cublas {

/// Twice what NVIDIA recommends for Hopper, so that no algorithm is ruled out for want of it.
inline constexpr std::size_t kWorkspaceBytes = std::size_t{64} << 20;

inline void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message =
      fmt::format("{} from {}", CUBLAS(cublasLtGetStatusName)(status), call);
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw Unsupported(message);
  throw DeviceError(message);
}

#define CALL_CUBLAS(function, ...) \
  ::gemmflops::gpu::cublas::check(CUBLAS(function)(__VA_ARGS__), #function)

/// With the library's function that destroys it.
template <class Pointer>
using Destroyed = std::unique_ptr<std::remove_pointer_t<Pointer>, cublasStatus_t (*)(Pointer)>;

inline cudaDataType cuda_type(Scalar scalar) {
  // In the order of Scalar.
  constexpr std::array kTypes{CUDA_R_64F,     CUDA_R_32F, CUDA_R_32F, CUDA_R_16F,    CUDA_R_16BF,
                              CUDA_R_8F_E4M3, CUDA_R_8I,  CUDA_R_32I, CUDA_R_8F_E5M2};
  return kTypes.at(static_cast<std::size_t>(scalar));
}

inline cublasComputeType_t compute_type(Dtype dtype) {
  if (dtype == Dtype::kTf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  if (dtype == Dtype::kFp64) return CUBLAS_COMPUTE_64F;
  return dtype == Dtype::kInt8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
}

inline cublasOperation_t operation_of(bool transposed) {
  return transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace gemmflops::gpu::cublas
