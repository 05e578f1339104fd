#include "kernels/cuda/cublas/grouped.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "device/cuda/runtime.hpp"
#include "kernels/cuda/cublas/call_list.hpp"
#include "kernels/cuda/cublas/calls.hpp"

namespace gemmflops::gpu::cublas {

#if GEMMFLOPS_CUDA_VERSION < 12050

std::optional<Launcher> grouped_launcher(const Problem&, Device&) { return std::nullopt; }

#else

namespace {

/// Lets this thread allocate and copy while a graph is being captured.
class OutsideCapture {
 public:
  OutsideCapture() { CHECK_CUDA(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// A copy from the host that is recorded in a graph reads its source at each replay, long after the
/// library has freed it. Throwing ends the capture, and the launches are then made one by one.
void refuse_captured_uploads(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  CHECK_CUDA(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
  if (status != cudaStreamCaptureStatusActive) return;
  std::size_t count = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) CHECK_CUDA(cudaGraphGetNodes(graph, nodes.data(), &count));
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    CHECK_CUDA(cudaGraphNodeGetType(node, &type));
    if (type != cudaGraphNodeTypeMemcpy) continue;
    cudaMemcpy3DParms copy{};
    CHECK_CUDA(cudaGraphMemcpyNodeGetParams(node, &copy));
    if (copy.kind != cudaMemcpyDeviceToDevice) throw Unsupported("it copies from the host");
  }
}

Destroyed<cublasHandle_t> create_handle() {
  cublasHandle_t created = nullptr;
  CALL_CUBLAS(cublasCreate_v2, &created);
  Destroyed<cublasHandle_t> handle(created, CUBLAS(cublasDestroy_v2));
  CALL_CUBLAS(cublasSetMathMode, created, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  return handle;
}

OwnedStream create_side_stream() {
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return OwnedStream(stream);
}

/// `Factor` is the type of alpha and beta. Each expert is a group of one product.
template <class Factor>
class Grouped {
 public:
  Grouped(const Problem& problem, std::vector<Call> calls, Device& device)
      : problem_(problem),
        calls_(std::move(calls)),
        device_(device),
        handle_(create_handle()),
        side_stream_(create_side_stream()),
        workspace_(device.allocate(kWorkspaceBytes)) {
    for (const Call& call : calls_) rows_.push_back(static_cast<int>(call.rows));
  }

  void launch(const Operands& operands, cudaStream_t stream) {
    const MatrixDesc c = problem_.c();
    // It updates C in place, so the copy is part of its time.
    if (operands.c0 != nullptr) {
      const auto pitch = static_cast<std::size_t>(c.pitch_bytes());
      CHECK_CUDA(cudaMemcpy2DAsync(operands.c, pitch, operands.c0, pitch,
                                   static_cast<std::size_t>(c.depth * c.element_bytes()),
                                   static_cast<std::size_t>(c.side), cudaMemcpyDeviceToDevice,
                                   stream));
    }
    // Setting the stream takes the workspace away.
    CALL_CUBLAS(cublasSetStream_v2, handle_.get(), stream);
    CALL_CUBLAS(cublasSetWorkspace_v2, handle_.get(), workspace_.get(), kWorkspaceBytes);
    const cudaDataType type = cuda_type(c.scalar);
    CALL_CUBLAS(cublasGemmGroupedBatchedEx, handle_.get(), b_operations_.data(),
                a_operations_.data(), columns_.data(), rows_.data(), depths_.data(), alphas_.data(),
                pointers(operands.b, &Call::b), type, b_strides_.data(),
                pointers(operands.a, &Call::a), type, a_strides_.data(), betas_.data(),
                pointers(operands.c, &Call::c), type, c_strides_.data(),
                static_cast<int>(calls_.size()), group_sizes_.data(), compute_type(problem_.dtype));
    refuse_captured_uploads(stream);
  }

 private:
  /// Each expert's part of one copy of an operand, as an array on the device. A program would make
  /// it once, so it is kept, and its upload is no part of a graph.
  void* const* pointers(const void* first, Index Call::* offset) {
    Buffer& array = arrays_[first];
    if (!array) {
      std::vector<const std::byte*> parts;
      parts.reserve(calls_.size());
      for (const Call& call : calls_)
        parts.push_back(static_cast<const std::byte*>(first) + call.*offset);
      const std::size_t bytes = parts.size() * sizeof(void*);
      const OutsideCapture outside;
      Buffer made = device_.allocate(static_cast<Index>(bytes));
      CHECK_CUDA(cudaMemcpyAsync(made.get(), static_cast<const void*>(parts.data()), bytes,
                                 cudaMemcpyHostToDevice, side_stream_.get()));
      CHECK_CUDA(cudaStreamSynchronize(side_stream_.get()));
      array = std::move(made);
    }
    return reinterpret_cast<void* const*>(array.get());
  }

  template <class T>
  [[nodiscard]] std::vector<T> for_each_group(auto value) const {
    return std::vector<T>(calls_.size(), static_cast<T>(value));
  }

  Problem problem_;
  std::vector<Call> calls_;
  Device& device_;
  Destroyed<cublasHandle_t> handle_;
  OwnedStream side_stream_;
  Buffer workspace_;
  std::map<const void*, Buffer> arrays_;

  std::vector<int> rows_;
  std::vector<int> columns_ = for_each_group<int>(problem_.n);
  std::vector<int> depths_ = for_each_group<int>(problem_.k);
  std::vector<int> a_strides_ = for_each_group<int>(problem_.a_stride());
  std::vector<int> b_strides_ = for_each_group<int>(problem_.b_stride());
  std::vector<int> c_strides_ = for_each_group<int>(problem_.c_stride());
  std::vector<int> group_sizes_ = for_each_group<int>(1);
  std::vector<Factor> alphas_ = for_each_group<Factor>(problem_.alpha);
  std::vector<Factor> betas_ = for_each_group<Factor>(problem_.beta);
  std::vector<cublasOperation_t> a_operations_ =
      for_each_group<cublasOperation_t>(operation_of(problem_.layout.a_transposed));
  std::vector<cublasOperation_t> b_operations_ =
      for_each_group<cublasOperation_t>(operation_of(problem_.layout.b_transposed));
};

template <class Factor>
Launcher launcher_with(const Problem& problem, std::vector<Call> calls, Device& device) {
  const auto grouped = std::make_shared<Grouped<Factor> >(problem, std::move(calls), device);
  return {"grouped call", [grouped](const Operands& operands, void* stream) {
            grouped->launch(operands, static_cast<cudaStream_t>(stream));
          }};
}

}  // namespace

std::optional<Launcher> grouped_launcher(const Problem& problem, Device& device) {
  if (problem.a().element_bytes() == 1 || problem.epilogue != Fusion{} ||
      problem.c().scalar != describe(problem.dtype).output) {
    return std::nullopt;
  }
  // It can't see the pointers, and faults on one that is less aligned than the sizes suggest.
  std::vector<Call> calls = calls_of(problem);
  const auto misaligned = [](const Call& call) { return (call.a | call.b | call.c) % 16 != 0; };
  if (std::ranges::any_of(calls, misaligned)) return std::nullopt;
  return (problem.dtype == Dtype::kFp64 ? launcher_with<double>
                                        : launcher_with<float>)(problem, std::move(calls), device);
}

#endif

}  // namespace gemmflops::gpu::cublas
