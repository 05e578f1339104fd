#include <algorithm>
#include <atomic>
#include <span>

#include "device/cuda/timer.hpp"

namespace gemmflops {
namespace {

constexpr Index kFlushPerCacheByte = 2;
constexpr int kFlushThreads = 512;

// Launches block under CUDA_LAUNCH_BLOCKING, under some tools, and when the queue is full. The host
// then can't open the gate, so the gate gives up by itself.
constexpr unsigned long long kGatePatienceNanoseconds = 20'000'000;

__device__ unsigned long long global_nanoseconds() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void gate_kernel(const volatile int* open) {
  const unsigned long long start = global_nanoseconds();
  while (*open == 0 && global_nanoseconds() - start < kGatePatienceNanoseconds) {
  }
}

// Processes take turns on a card, in time slices of about 2 ms. A thread that only reads the clock
// sees the others' turns as gaps.
constexpr unsigned long long kWatchNanoseconds = 5'000'000;
constexpr unsigned long long kLeastGapNanoseconds = 50'000;

__global__ void watch_kernel(double* lost_share) {
  const unsigned long long start = global_nanoseconds();
  unsigned long long lost = 0;
  unsigned long long last = start;
  while (last - start < kWatchNanoseconds) {
    const unsigned long long now = global_nanoseconds();
    if (now - last > kLeastGapNanoseconds) lost += now - last;
    last = now;
  }
  *lost_share = static_cast<double>(lost) / static_cast<double>(last - start);
}

__global__ void read_clock_kernel(ClockReading* readings) {
  unsigned sm = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  readings[blockIdx.x] = {sm, clock64(), global_nanoseconds()};
}

__global__ void flush_kernel(uint4* zeros, Index count) {
  unsigned seen = 0;
  const Index step = Index{gridDim.x} * kFlushThreads;
  for (Index i = Index{blockIdx.x} * kFlushThreads + threadIdx.x; i < count; i += step) {
    const uint4 words = zeros[i];
    seen |= words.x | words.y | words.z | words.w;
  }
  // Never true, but the compiler must keep the loads.
  if (seen != 0) zeros->x = seen;
}

__global__ void empty_kernel() {}

OwnedEvent create_event() {
  cudaEvent_t event = nullptr;
  CHECK_CUDA(cudaEventCreate(&event));
  return OwnedEvent(event);
}

}  // namespace

void queue_empty_kernel(void* stream) {
  empty_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>();
}

CudaTimer::CudaTimer(Device& device, cudaStream_t stream)
    : stream_(stream),
      sms_(static_cast<unsigned>(device.info().processors)),
      flush_bytes_(kFlushPerCacheByte * device.info().cache_bytes),
      flush_(device.allocate(flush_bytes_)),
      start_(create_event()),
      stop_(create_event()),
      gate_(allocate_mapped<int>(1)),
      share_(allocate_mapped<double>(1)),
      before_(allocate_mapped<ClockReading>(sms_)),
      after_(allocate_mapped<ClockReading>(sms_)) {
  device.set_bytes(flush_.get(), flush_bytes_, 0);
  // Loading a kernel waits for the device, so it must not happen behind the closed gate.
  cudaFuncAttributes attributes{};
  CHECK_CUDA(cudaFuncGetAttributes(&attributes, read_clock_kernel));
}

void CudaTimer::queue_cache_flush() {
  flush_kernel<<<4 * sms_, kFlushThreads, 0, stream_>>>(reinterpret_cast<uint4*>(flush_.get()),
                                                        flush_bytes_ / Index{sizeof(uint4)});
  check_launch();
}

Timing CudaTimer::time_graph(cudaGraphExec_t graph, int times) {
  const std::atomic_ref<int> gate_open(gate_[0]);
  gate_open = 0;
  gate_kernel<<<1, 1, 0, stream_>>>(gate_.get());
  read_clock_kernel<<<sms_, 1, 0, stream_>>>(before_.get());
  CHECK_CUDA(cudaEventRecord(start_.get(), stream_));
  CHECK_CUDA(cudaGraphLaunch(graph, stream_));
  if (times > 1) gate_open = 1;  // The host stays ahead from here on.
  for (int i = 1; i < times; ++i) CHECK_CUDA(cudaGraphLaunch(graph, stream_));
  CHECK_CUDA(cudaEventRecord(stop_.get(), stream_));
  read_clock_kernel<<<sms_, 1, 0, stream_>>>(after_.get());
  gate_open = 1;
  check_launch();
  CHECK_CUDA(cudaStreamSynchronize(stream_));
  return {elapsed_seconds(), counted_clock_mhz()};
}

Timing CudaTimer::time_direct(const std::function<void()>& work, int times) {
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaEventRecord(start_.get(), stream_));
  // Work on another stream must not start ahead of the event.
  CHECK_CUDA(cudaEventSynchronize(start_.get()));
  for (int i = 0; i < times; ++i) work();
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaEventRecord(stop_.get(), stream_));
  CHECK_CUDA(cudaEventSynchronize(stop_.get()));
  return {elapsed_seconds(), std::nullopt};
}

double CudaTimer::share_of_other_contexts() {
  watch_kernel<<<1, 1, 0, stream_>>>(share_.get());
  check_launch();
  CHECK_CUDA(cudaStreamSynchronize(stream_));
  return share_[0];
}

double CudaTimer::elapsed_seconds() const {
  float milliseconds = 0;
  CHECK_CUDA(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
  return static_cast<double>(milliseconds) / 1e3;
}

// Each SM has a counter of its own, so only two readings of the same SM can be subtracted.
std::optional<double> CudaTimer::counted_clock_mhz() const {
  const std::span<const ClockReading> after(after_.get(), sms_);
  for (const ClockReading& first : std::span<const ClockReading>(before_.get(), sms_)) {
    const auto last = std::ranges::find(after, first.sm, &ClockReading::sm);
    if (last != after.end() && last->nanoseconds > first.nanoseconds &&
        last->cycles > first.cycles) {
      return 1e3 * static_cast<double>(last->cycles - first.cycles) /
             static_cast<double>(last->nanoseconds - first.nanoseconds);
    }
  }
  return std::nullopt;
}

}  // namespace gemmflops
