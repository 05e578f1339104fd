// One call of cuBLASLt.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "kernels/cuda/cublas/call_list.hpp"
#include "kernels/cuda/cublas/calls.hpp"

namespace gemmflops::gpu::cublas {

/// What the calls of a problem share.
struct Context {
  explicit Context(Device& device);

  Destroyed<cublasLtHandle_t> handle;
  Buffer workspace;
};

/// alpha or beta, in the type that the operation scales with.
union Factor {
  Factor(Dtype dtype, double value);
  double wide;
  float single;
  std::int32_t whole;
};

class Matmul {
 public:
  /// `context` must outlive it.
  Matmul(const Context& context, const Problem& problem, const Call& call);

  /// Up to `most`, in the order of cuBLASLt's own estimate, fastest first.
  [[nodiscard]] std::vector<cublasLtMatmulAlgo_t> algorithms(int most, bool may_split = true) const;

  /// Empty if the algorithm doesn't allow it.
  [[nodiscard]] std::optional<cublasLtMatmulAlgo_t> with_splits(cublasLtMatmulAlgo_t algorithm,
                                                                std::int32_t splits) const;

  /// `whole` are the operands of the problem.
  void launch(const cublasLtMatmulAlgo_t& algorithm, const Operands& whole, void* stream) const;

 private:
  void point_to(const Operands& own) const;
  void check_matmul(cublasStatus_t status, const char* call) const;

  const Context* context_;
  Call call_;
  Destroyed<cublasLtMatmulDesc_t> operation_;
  Destroyed<cublasLtMatrixLayout_t> a_;
  Destroyed<cublasLtMatrixLayout_t> b_;
  Destroyed<cublasLtMatrixLayout_t> c_;
  Factor alpha_;
  Factor beta_;
  Problem problem_;
};

std::int32_t splits_of(const cublasLtMatmulAlgo_t& algorithm);

/// "algo 66 tile-id 20 split-k 1"
std::string describe_algorithm(const cublasLtMatmulAlgo_t& algorithm);

}  // namespace gemmflops::gpu::cublas
