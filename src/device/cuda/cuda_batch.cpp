#include "device/cuda/cuda_batch.hpp"

#include <utility>

namespace gemmflops {

CudaBatch::CudaBatch(CudaTimer& timer, cudaStream_t stream, Launch launch,
                     std::vector<Operands> operands, Replay replay)
    : timer_(timer), stream_(stream), launch_(std::move(launch)), operands_(std::move(operands)) {
  if (replay == Replay::kRecorded) graph_ = capture();
}

Timing CudaBatch::run(bool cold) {
  if (cold) timer_.queue_cache_flush();
  return graph_ ? timer_.time_graph(graph_.get(), 1) : timer_.time_direct([this] { launch_all(); });
}

Timing CudaBatch::run_repeatedly(int times) {
  return graph_ ? timer_.time_graph(graph_.get(), times) : Batch::run_repeatedly(times);
}

std::optional<std::string> CudaBatch::caveat() const {
  if (graph_) return std::nullopt;
  return "timed around a device-wide synchronise and not in a graph, so launch costs are included";
}

void CudaBatch::launch_all() const {
  for (const Operands& operands : operands_) {
    launch_(operands, stream_);
    check_launch();
  }
}

// Null if the launches can't be captured. A failure with another cause recurs in the direct run.
OwnedGraphExec CudaBatch::capture() const {
  CHECK_CUDA(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  bool launched = true;
  try {
    launch_all();
  } catch (const std::exception&) {
    launched = false;
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream_, &captured);
  const OwnedGraph graph(captured);
  if (!launched || status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return nullptr;
  }
  std::size_t nodes = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
  if (nodes == 0) return nullptr;  // The work went to another stream.

  cudaGraphExec_t instance = nullptr;
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&instance, graph.get(), 0));
  OwnedGraphExec executable(instance);
  CHECK_CUDA(cudaGraphUpload(executable.get(), stream_));
  return executable;
}

}  // namespace gemmflops
