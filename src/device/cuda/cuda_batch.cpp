#include <utility>

#include "device/cuda/graph_grids.hpp"
#include "device/cuda/timer.hpp"

namespace gemmflops {
namespace {

struct Captured {
  OwnedGraph graph;
  OwnedGraphExec executable;
};

/// Empty if the work can't be captured. A failure with another cause recurs in the direct run.
Captured capture(const std::function<void()>& work, cudaStream_t stream) {
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  bool launched = true;
  try {
    work();
  } catch (const std::exception&) {
    launched = false;
  }
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &captured);
  OwnedGraph graph(captured);
  if (!launched || status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return {};
  }
  // Work that went to another stream has run for real, and must not stray into a later run.
  CHECK_CUDA(cudaDeviceSynchronize());
  std::size_t nodes = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
  if (nodes == 0) return {};  // The work went to another stream.

  cudaGraphExec_t instance = nullptr;
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&instance, graph.get(), 0));
  OwnedGraphExec executable(instance);
  CHECK_CUDA(cudaGraphUpload(executable.get(), stream));
  return {std::move(graph), std::move(executable)};
}

/// Launches replayed from a CUDA graph or, if they can't be captured, made one by one.
class CudaBatch : public Batch, public HasGrids {
 public:
  CudaBatch(CudaTimer& timer, std::function<void()> work, Captured captured)
      : timer_(timer), work_(std::move(work)), captured_(std::move(captured)) {}

  Timing run(bool cold, int times) override {
    if (cold) timer_.queue_cache_flush();
    return captured_.executable ? timer_.time_graph(captured_.executable.get(), times)
                                : timer_.time_direct(work_, times);
  }

  [[nodiscard]] std::optional<std::string> caveat() const override {
    if (captured_.executable) return std::nullopt;
    return "timed around a device-wide synchronise and not in a graph, so launch costs are "
           "included";
  }

  [[nodiscard]] std::vector<Grid> grids() const override {
    return captured_.graph ? grids_of(captured_.graph.get()) : std::vector<Grid>{};
  }

 private:
  CudaTimer& timer_;
  std::function<void()> work_;
  Captured captured_;
};

}  // namespace

std::unique_ptr<Batch> CudaTimer::batch(const std::function<void()>& work, Replay replay) {
  return std::make_unique<CudaBatch>(
      *this, work, replay == Replay::kRecorded ? capture(work, stream_) : Captured{});
}

}  // namespace gemmflops
