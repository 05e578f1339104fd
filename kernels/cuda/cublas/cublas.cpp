// cuBLASLt. It is column-major, so it is asked for Cᵀ = Bᵀ·Aᵀ, which has the same bytes as our
// row-major C: its first operand is our B, and our layout nt is its TN.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "device/cuda/cublas_library.hpp"
#include "device/cuda/runtime.hpp"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

/// Twice what NVIDIA recommends for Hopper, so that no algorithm is ruled out for want of it.
constexpr std::size_t kWorkspaceBytes = std::size_t{64} << 20;
constexpr int kMostCandidates = 32;

void check_cublas(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message =
      fmt::format("{} from {}", CUBLAS(cublasLtGetStatusName)(status), call);
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw Unsupported(message);
  throw DeviceError(message);
}

/// Near the end of its 32-bit sizes, cuBLASLt accepts a case and then reports a fault of its own.
void check_matmul(cublasStatus_t status, const std::string& call, Index longest_side) {
  if (status == CUBLAS_STATUS_INTERNAL_ERROR && longest_side >= Index{1} << 30) {
    throw Unsupported(
        fmt::format("cuBLASLt can't take a side of {} (CUBLAS_STATUS_INTERNAL_ERROR from {})",
                    longest_side, call));
  }
  check_cublas(status, call);
}

#define CALL_CUBLAS(function, ...) check_cublas(CUBLAS(function)(__VA_ARGS__), #function)

/// With the library's function that destroys it.
template <class Pointer>
using Destroyed = std::unique_ptr<std::remove_pointer_t<Pointer>, cublasStatus_t (*)(Pointer)>;

using Handle = Destroyed<cublasLtHandle_t>;
using Operation = Destroyed<cublasLtMatmulDesc_t>;
using MatrixLayout = Destroyed<cublasLtMatrixLayout_t>;
using Preference = Destroyed<cublasLtMatmulPreference_t>;

template <class Setter, class Object, class Attribute, class Value>
void set(Setter setter, const Object& object, Attribute attribute, Value value) {
  check_cublas(setter(object.get(), attribute, &value, sizeof value), "setting an attribute");
}

cudaDataType cuda_type(Scalar scalar) {
  constexpr std::array kTypes{CUDA_R_64F,  CUDA_R_32F,     CUDA_R_32F, CUDA_R_16F,
                              CUDA_R_16BF, CUDA_R_8F_E4M3, CUDA_R_8I,  CUDA_R_32I};
  return kTypes.at(static_cast<std::size_t>(scalar));
}

Handle create_handle() {
  cublasLtHandle_t handle = nullptr;
  CALL_CUBLAS(cublasLtCreate, &handle);
  return {handle, CUBLAS(cublasLtDestroy)};
}

Operation create_operation(const Problem& problem) {
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaDataType scale = CUDA_R_32F;
  if (problem.dtype == Dtype::kTf32) compute = CUBLAS_COMPUTE_32F_FAST_TF32;
  if (problem.dtype == Dtype::kFp64) compute = CUBLAS_COMPUTE_64F, scale = CUDA_R_64F;
  if (problem.dtype == Dtype::kInt8) compute = CUBLAS_COMPUTE_32I, scale = CUDA_R_32I;
  cublasLtMatmulDesc_t created = nullptr;
  CALL_CUBLAS(cublasLtMatmulDescCreate, &created, compute, scale);
  Operation operation(created, CUBLAS(cublasLtMatmulDescDestroy));
  set(CUBLAS(cublasLtMatmulDescSetAttribute), operation, CUBLASLT_MATMUL_DESC_TRANSA,
      problem.layout.b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLAS(cublasLtMatmulDescSetAttribute), operation, CUBLASLT_MATMUL_DESC_TRANSB,
      problem.layout.a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (problem.dtype == Dtype::kFp8Fast) {
    set(CUBLAS(cublasLtMatmulDescSetAttribute), operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM,
        std::int8_t{1});
  }
  return operation;
}

MatrixLayout create_layout(const MatrixDesc& matrix) {
  cublasLtMatrixLayout_t created = nullptr;
  CALL_CUBLAS(cublasLtMatrixLayoutCreate, &created, cuda_type(matrix.scalar),
              static_cast<std::uint64_t>(matrix.line_length()),
              static_cast<std::uint64_t>(matrix.lines()), matrix.stride);
  MatrixLayout layout(created, CUBLAS(cublasLtMatrixLayoutDestroy));
  if (matrix.batch > 1) {
    set(CUBLAS(cublasLtMatrixLayoutSetAttribute), layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
        static_cast<std::int32_t>(matrix.batch));
    set(CUBLAS(cublasLtMatrixLayoutSetAttribute), layout,
        CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.lines() * matrix.stride);
  }
  return layout;
}

/// alpha or beta, in the type that the operation scales with.
union Factor {
  Factor(Dtype dtype, double value) : wide(value) {
    if (describe(dtype).sum == Scalar::kI32) whole = static_cast<std::int32_t>(value);
    if (describe(dtype).sum == Scalar::kF32) single = static_cast<float>(value);
  }
  double wide;
  float single;
  std::int32_t whole;
};

class Matmul {
 public:
  Matmul(const Problem& problem, Device& device)
      : handle_(create_handle()),
        operation_(create_operation(problem)),
        a_(create_layout(problem.a())),
        b_(create_layout(problem.b())),
        c_(create_layout(problem.c())),
        alpha_(problem.dtype, problem.alpha),
        beta_(problem.dtype, problem.beta),
        workspace_(device.allocate(kWorkspaceBytes)),
        longest_side_(std::max({problem.m, problem.n, problem.k, problem.batch})),
        output_is_narrow_(problem.c().element_bytes() < 4) {}

  /// In the order of cuBLASLt's own estimate, fastest first.
  [[nodiscard]] std::vector<cublasLtMatmulAlgo_t> algorithms(int most,
                                                             bool may_split = true) const {
    cublasLtMatmulPreference_t created = nullptr;
    CALL_CUBLAS(cublasLtMatmulPreferenceCreate, &created);
    const Preference preference(created, CUBLAS(cublasLtMatmulPreferenceDestroy));
    set(CUBLAS(cublasLtMatmulPreferenceSetAttribute), preference,
        CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    // Left alone, it may add split-K partial sums in the narrower output type.
    if (output_is_narrow_ || !may_split) {
      set(CUBLAS(cublasLtMatmulPreferenceSetAttribute), preference,
          CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
          may_split ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_NONE);
    }

    std::vector<cublasLtMatmulHeuristicResult_t> results(static_cast<std::size_t>(most));
    int count = 0;
    const cublasStatus_t status = CUBLAS(cublasLtMatmulAlgoGetHeuristic)(
        handle_.get(), operation_.get(), b_.get(), a_.get(), c_.get(), c_.get(), preference.get(),
        most, results.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
    check_matmul(status, "cublasLtMatmulAlgoGetHeuristic", longest_side_);
    std::vector<cublasLtMatmulAlgo_t> usable;
    for (const auto& result : std::span(results).first(static_cast<std::size_t>(count))) {
      if (result.state == CUBLAS_STATUS_SUCCESS) usable.push_back(result.algo);
    }
    return usable;
  }

  /// Empty if the algorithm doesn't allow it.
  [[nodiscard]] std::optional<cublasLtMatmulAlgo_t> with_splits(cublasLtMatmulAlgo_t algorithm,
                                                                std::int32_t splits) const {
    CALL_CUBLAS(cublasLtMatmulAlgoConfigSetAttribute, &algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
                &splits, sizeof splits);
    cublasLtMatmulHeuristicResult_t result{};
    const cublasStatus_t status =
        CUBLAS(cublasLtMatmulAlgoCheck)(handle_.get(), operation_.get(), b_.get(), a_.get(),
                                        c_.get(), c_.get(), &algorithm, &result);
    const bool allowed = status == CUBLAS_STATUS_SUCCESS && result.workspaceSize <= kWorkspaceBytes;
    return allowed ? std::optional(algorithm) : std::nullopt;
  }

  void launch(const cublasLtMatmulAlgo_t& algorithm, const Operands& operands, void* stream) const {
    const cublasStatus_t status = CUBLAS(cublasLtMatmul)(
        handle_.get(), operation_.get(), &alpha_, operands.b, b_.get(), operands.a, a_.get(),
        &beta_, operands.c0 == nullptr ? operands.c : operands.c0, c_.get(), operands.c, c_.get(),
        &algorithm, workspace_.get(), kWorkspaceBytes, static_cast<cudaStream_t>(stream));
    check_matmul(status, "cublasLtMatmul", longest_side_);
  }

 private:
  Handle handle_;
  Operation operation_;
  MatrixLayout a_;
  MatrixLayout b_;
  MatrixLayout c_;
  Factor alpha_;
  Factor beta_;
  Buffer workspace_;
  Index longest_side_;
  bool output_is_narrow_;
};

std::int32_t setting(const cublasLtMatmulAlgo_t& algorithm,
                     cublasLtMatmulAlgoConfigAttributes_t attribute) {
  std::int32_t value = 0;
  std::size_t written = 0;
  CALL_CUBLAS(cublasLtMatmulAlgoConfigGetAttribute, &algorithm, attribute, &value, sizeof value,
              &written);
  return value;
}

std::int32_t splits_of(const cublasLtMatmulAlgo_t& algorithm) {
  return setting(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM);
}

std::string describe_algorithm(const cublasLtMatmulAlgo_t& algorithm) {
  return fmt::format("algo {} tile-id {} split-k {}", setting(algorithm, CUBLASLT_ALGO_CONFIG_ID),
                     setting(algorithm, CUBLASLT_ALGO_CONFIG_TILE_ID), splits_of(algorithm));
}

/// A split-K that doesn't divide k can be wrong in cuBLASLt 13.1, and for some shapes the heuristic
/// offers nothing else. Those get its first choice with the nearest splits that do, and some with
/// none.
void add_even_splits(const Matmul& matmul, Index k, std::vector<cublasLtMatmulAlgo_t>& algorithms) {
  const auto is_even = [k](std::int32_t splits) { return splits <= 1 || k % splits == 0; };
  if (std::ranges::any_of(algorithms, is_even, splits_of)) return;
  const std::int32_t first = splits_of(algorithms[0]);
  for (const int step : {-1, 1}) {
    std::int32_t splits = first;
    while (splits < 2 * first && !is_even(splits)) splits += step;
    if (splits == 1 || !is_even(splits)) continue;
    if (const auto even = matmul.with_splits(algorithms[0], splits)) algorithms.push_back(*even);
  }
  std::ranges::copy(matmul.algorithms(2, false), std::back_inserter(algorithms));
}

std::vector<Launcher> prepare_candidates(const Problem& problem, Device& device, int most) {
  const auto matmul = std::make_shared<const Matmul>(problem, device);
  std::vector<cublasLtMatmulAlgo_t> algorithms = matmul->algorithms(most);
  if (algorithms.empty()) {
    throw Unsupported(problem.dtype == Dtype::kInt8
                          ? "cuBLASLt has no algorithm for this case; in int8 it wants layout nt, "
                            "and n and k that are multiples of 4"
                          : "cuBLASLt has no algorithm for this case on this card");
  }
  if (most > 1) add_even_splits(*matmul, problem.k, algorithms);
  std::vector<Launcher> launchers;
  for (const cublasLtMatmulAlgo_t& algorithm : algorithms) {
    std::string variant = describe_algorithm(algorithm);
    if (most > 1) {
      variant += fmt::format(" (candidate {} of {})", launchers.size() + 1, algorithms.size());
    }
    launchers.push_back({variant, [matmul, algorithm](const Operands& operands, void* stream) {
                           matmul->launch(algorithm, operands, stream);
                         }});
  }
  return launchers;
}

Refusal fp8_refusal(const Problem& problem, const DeviceInfo& gpu) {
  if (gpu.compute_capability < 89) return "cuBLASLt's fp8 needs compute capability 8.9 or later";
  const bool any_layout = gpu.compute_capability / 10 == 10 || gpu.compute_capability / 10 == 11;
  if (!any_layout && problem.layout != Layout{false, true}) {
    return "cuBLASLt takes fp8 in layout nt only";
  }
  if (problem.a().stride % 16 != 0 || problem.b().stride % 16 != 0 || problem.n % 8 != 0) {
    return "cuBLASLt's fp8 needs rows of whole 16 bytes: in nt, k a multiple of 16 and n of 8";
  }
  return std::nullopt;
}

}  // namespace

Refusal cublas_refusal(const Problem& problem, const DeviceInfo& gpu) {
  if (describe(problem.dtype).input == Scalar::kE4m3) return fp8_refusal(problem, gpu);
  if (problem.dtype == Dtype::kTf32 && gpu.compute_capability < 80) {
    return "cuBLASLt's tf32 needs compute capability 8.0 or later";
  }
  if (problem.dtype == Dtype::kInt8 &&
      (problem.alpha != 1 || (problem.beta != 0 && problem.beta != 1))) {
    return "cuBLASLt's int8 takes only 0 or 1 for alpha and beta";
  }
  return std::nullopt;
}

std::vector<Launcher> prepare_cublas(const Problem& problem, Device& device) {
  return prepare_candidates(problem, device, 1);
}

std::vector<Launcher> prepare_cublas_best(const Problem& problem, Device& device) {
  return prepare_candidates(problem, device, kMostCandidates);
}

}  // namespace gemmflops::gpu
