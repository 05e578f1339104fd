#pragma once

#include <functional>

#include "device/cuda/runtime.hpp"
#include "device/device.hpp"

namespace gemmflops {

/// One SM's cycle counter beside the card's nanosecond timer.
struct ClockReading {
  unsigned sm;
  long long cycles;
  unsigned long long nanoseconds;
};

void queue_empty_kernel(void* stream);

/// Times work on one stream with CUDA events.
class CudaTimer {
 public:
  CudaTimer(Device& device, cudaStream_t stream);

  /// Of what `work` queues on the stream.
  std::unique_ptr<Batch> batch(const std::function<void()>& work, Replay replay);

  /// Fills L2 with other data. It only reads, which leaves nothing to write back during a sample.
  void queue_cache_flush();

  /// The whole graph is queued before the start event fires, so the time is the device's alone.
  Timing time_graph(cudaGraphExec_t graph, int times);

  /// Counts all that `work` starts, on whichever stream, and the host's time to start it.
  Timing time_direct(const std::function<void()>& work, int times);

  /// The share of a few milliseconds in which the card ran other processes' work instead of ours.
  double share_of_other_contexts();

 private:
  [[nodiscard]] double elapsed_seconds() const;
  [[nodiscard]] std::optional<double> counted_clock_mhz() const;

  cudaStream_t stream_;
  unsigned sms_;
  Index flush_bytes_;
  Buffer flush_;
  OwnedEvent start_;
  OwnedEvent stop_;
  Mapped<int> gate_;
  Mapped<double> share_;
  Mapped<ClockReading> before_;
  Mapped<ClockReading> after_;
};

}  // namespace gemmflops
