#include "kernels/cuda/cublas/matmul.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace gemmflops::gpu::cublas {
namespace {

using Operation = Destroyed<cublasLtMatmulDesc_t>;
using MatrixLayout = Destroyed<cublasLtMatrixLayout_t>;
using Preference = Destroyed<cublasLtMatmulPreference_t>;

void set(const Operation& operation, cublasLtMatmulDescAttributes_t attribute, auto value) {
  CALL_CUBLAS(cublasLtMatmulDescSetAttribute, operation.get(), attribute,
              static_cast<const void*>(&value), sizeof value);
}

void set(const MatrixLayout& layout, cublasLtMatrixLayoutAttribute_t attribute, auto value) {
  CALL_CUBLAS(cublasLtMatrixLayoutSetAttribute, layout.get(), attribute, &value, sizeof value);
}

void set(const Preference& preference, cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
  CALL_CUBLAS(cublasLtMatmulPreferenceSetAttribute, preference.get(), attribute, &value,
              sizeof value);
}

Destroyed<cublasLtHandle_t> create_handle() {
  cublasLtHandle_t handle = nullptr;
  CALL_CUBLAS(cublasLtCreate, &handle);
  return {handle, CUBLAS(cublasLtDestroy)};
}

cublasLtEpilogue_t epilogue_of(Fusion fusion) {
  if (fusion.activation == Activation::kRelu)
    return fusion.bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  if (fusion.activation == Activation::kGelu)
    return fusion.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  return fusion.bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

void set_scale_modes([[maybe_unused]] const Operation& operation, Scale scale) {
  if (scale != Scale::kRow && scale != Scale::kBlock) return;
#if GEMMFLOPS_CUDA_VERSION >= 12090
  const bool rows = scale == Scale::kRow;
  set(operation, CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
      rows ? CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F
           : CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
  set(operation, CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
      rows ? CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F : CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
#else
  throw Unsupported("cuBLASLt's row and block scales need a build with CUDA 12.9 or later");
#endif
}

Operation create_operation(const Problem& problem) {
  cublasLtMatmulDesc_t created = nullptr;
  CALL_CUBLAS(cublasLtMatmulDescCreate, &created, compute_type(problem.dtype),
              cuda_type(describe(problem.dtype).sum));
  Operation operation(created, CUBLAS(cublasLtMatmulDescDestroy));
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, operation_of(problem.layout.b_transposed));
  set(operation, CUBLASLT_MATMUL_DESC_TRANSB, operation_of(problem.layout.a_transposed));
  // Block scales are applied as the sums are promoted, so there is no faster way with them.
  if (problem.dtype == Dtype::kFp8Fast && problem.scale != Scale::kBlock)
    set(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
  set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(problem.epilogue));
  if (problem.epilogue.bias && problem.bias().scalar != problem.c().scalar)
    set(operation, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, cuda_type(problem.bias().scalar));
  set_scale_modes(operation, problem.scale);
  return operation;
}

MatrixLayout create_layout(MatrixDesc matrix, Index side, Index batch) {
  matrix.side = side;
  cublasLtMatrixLayout_t created = nullptr;
  CALL_CUBLAS(cublasLtMatrixLayoutCreate, &created, cuda_type(matrix.scalar),
              static_cast<std::uint64_t>(matrix.line_length()),
              static_cast<std::uint64_t>(matrix.lines()), matrix.stride);
  MatrixLayout layout(created, CUBLAS(cublasLtMatrixLayoutDestroy));
  if (batch > 1) {
    set(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batch));
    set(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.lines() * matrix.stride);
  }
  return layout;
}

std::int32_t setting(const cublasLtMatmulAlgo_t& algorithm,
                     cublasLtMatmulAlgoConfigAttributes_t attribute) {
  std::int32_t value = 0;
  std::size_t written = 0;
  CALL_CUBLAS(cublasLtMatmulAlgoConfigGetAttribute, &algorithm, attribute, &value, sizeof value,
              &written);
  return value;
}

/// Of an address this far into an operand.
std::uint32_t alignment_at(Index bytes) {
  return std::uint32_t{1} << std::countr_zero(static_cast<std::uint64_t>(bytes | kAlignment));
}

}  // namespace

Context::Context(Device& device)
    : handle(create_handle()), workspace(device.allocate(kWorkspaceBytes)) {}

Factor::Factor(Dtype dtype, double value) : wide(value) {
  if (describe(dtype).sum == Scalar::kI32) whole = static_cast<std::int32_t>(value);
  if (describe(dtype).sum == Scalar::kF32) single = static_cast<float>(value);
}

Matmul::Matmul(const Context& context, const Problem& problem, const Call& call)
    : context_(&context),
      call_(call),
      operation_(create_operation(problem)),
      a_(create_layout(problem.a(), call.rows, problem.batch)),
      b_(create_layout(problem.b(), problem.n, problem.batch)),
      c_(create_layout(problem.c(), call.rows, problem.batch)),
      alpha_(problem.dtype, problem.alpha),
      beta_(problem.dtype, problem.beta),
      problem_(problem) {}

std::vector<cublasLtMatmulAlgo_t> Matmul::algorithms(int most, bool may_split) const {
  cublasLtMatmulPreference_t created = nullptr;
  CALL_CUBLAS(cublasLtMatmulPreferenceCreate, &created);
  const Preference preference(created, CUBLAS(cublasLtMatmulPreferenceDestroy));
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_at(call_.b));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_at(call_.a));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_at(call_.c));
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_at(call_.c));
  // Left alone, it may add split-K partial sums in the narrower output type.
  if (problem_.c().element_bytes() < 4 || !may_split) {
    set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        may_split ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_NONE);
  }
  // It wants the pointers to the bias and the scales now, and looks only at their alignment.
  const std::byte* memory = context_->workspace.get();
  const auto* scales = reinterpret_cast<const float*>(memory);
  point_to({.bias = memory + call_.bias % kAlignment, .a_scales = scales, .b_scales = scales});

  std::vector<cublasLtMatmulHeuristicResult_t> results(static_cast<std::size_t>(most));
  int count = 0;
  const cublasStatus_t status = CUBLAS(cublasLtMatmulAlgoGetHeuristic)(
      context_->handle.get(), operation_.get(), b_.get(), a_.get(), c_.get(), c_.get(),
      preference.get(), most, results.data(), &count);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
  check_matmul(status, "cublasLtMatmulAlgoGetHeuristic");
  std::vector<cublasLtMatmulAlgo_t> usable;
  for (const auto& result : std::span(results).first(static_cast<std::size_t>(count))) {
    if (result.state == CUBLAS_STATUS_SUCCESS) usable.push_back(result.algo);
  }
  return usable;
}

std::optional<cublasLtMatmulAlgo_t> Matmul::with_splits(cublasLtMatmulAlgo_t algorithm,
                                                        std::int32_t splits) const {
  CALL_CUBLAS(cublasLtMatmulAlgoConfigSetAttribute, &algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
              &splits, sizeof splits);
  cublasLtMatmulHeuristicResult_t result{};
  const cublasStatus_t status =
      CUBLAS(cublasLtMatmulAlgoCheck)(context_->handle.get(), operation_.get(), b_.get(), a_.get(),
                                      c_.get(), c_.get(), &algorithm, &result);
  const bool allowed = status == CUBLAS_STATUS_SUCCESS && result.workspaceSize <= kWorkspaceBytes;
  return allowed ? std::optional(algorithm) : std::nullopt;
}

void Matmul::launch(const cublasLtMatmulAlgo_t& algorithm, const Operands& whole,
                    void* stream) const {
  const Operands own = call_.operands_within(whole);
  point_to(own);
  const cublasStatus_t status = CUBLAS(cublasLtMatmul)(
      context_->handle.get(), operation_.get(), &alpha_, own.b, b_.get(), own.a, a_.get(), &beta_,
      own.c0 == nullptr ? own.c : own.c0, c_.get(), own.c, c_.get(), &algorithm,
      context_->workspace.get(), kWorkspaceBytes, static_cast<cudaStream_t>(stream));
  check_matmul(status, "cublasLtMatmul");
}

void Matmul::point_to(const Operands& own) const {
  if (problem_.epilogue.bias) set(operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, own.bias);
  if (problem_.scale == Scale::kNone) return;
  set(operation_, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, own.b_scales);
  set(operation_, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, own.a_scales);
}

// Near the end of its 32-bit sizes, cuBLASLt accepts a case and then reports a fault of its own.
void Matmul::check_matmul(cublasStatus_t status, const char* call) const {
  const Index longest_side = std::max({call_.rows, problem_.n, problem_.k, problem_.batch});
  if (status == CUBLAS_STATUS_INTERNAL_ERROR && longest_side >= Index{1} << 30) {
    throw Unsupported(
        fmt::format("cuBLASLt can't take a side of {} (CUBLAS_STATUS_INTERNAL_ERROR from {})",
                    longest_side, call));
  }
  check(status, call);
}

std::int32_t splits_of(const cublasLtMatmulAlgo_t& algorithm) {
  return setting(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM);
}

std::string describe_algorithm(const cublasLtMatmulAlgo_t& algorithm) {
  return fmt::format("algo {} tile-id {} split-k {}", setting(algorithm, CUBLASLT_ALGO_CONFIG_ID),
                     setting(algorithm, CUBLASLT_ALGO_CONFIG_TILE_ID), splits_of(algorithm));
}

}  // namespace gemmflops::gpu::cublas
