#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/routing.hpp"
#include "device/cpu/scheduler.hpp"
#include "device/cuda/cuda_reference.hpp"
#include "device/cuda/open_cuda.hpp"
#include "device/cuda/timer.hpp"
#include "device/gpu_memory.hpp"
#include "util/statistics.hpp"

namespace gemmflops {
namespace {

constexpr int kOldestComputeCapability = 75;
constexpr std::size_t kTilesPerLaunch = 1 << 14;

DeviceInfo select_and_describe(int ordinal) {
  DeviceInfo gpu = describe_cuda_device(ordinal);
  if (gpu.compute_capability < kOldestComputeCapability) {
    throw DeviceError(fmt::format("{} has compute capability {}, and this build needs 7.5",
                                  gpu.name, capability_in_words(gpu.compute_capability)));
  }
  CHECK_CUDA(cudaSetDevice(ordinal));
  gpu.code_capability = loaded_code_capability();
  gpu.lacks_wgmma_code = gpu.compute_capability == 90 && !wgmma_code_loads();
  return gpu;
}

// A blocking stream: a launch that strays to the default stream then ends a capture, and can't
// slip out of it unseen.
OwnedStream create_stream() {
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreate(&stream));
  return OwnedStream(stream);
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal)
      : info_(select_and_describe(ordinal)),
        memory_(cuda_memory(ordinal)),
        nvml_(info_.pci),
        stream_(create_stream()),
        word_(allocate(sizeof(DeviceWord))),
        tiles_(allocate_mapped<Tile>(kTilesPerLaunch)),
        tallies_(allocate_mapped<Tally>(kTilesPerLaunch)),
        timer_(*this, stream_.get()) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Peak peak(Dtype dtype) override { return gpu_peak(info_, dtype); }
  Sensors read_sensors() override { return nvml_.sensors(); }

  Ceilings ceilings() override {
    constexpr int kLaunches = 500;
    if (!launch_seconds_) {
      const auto empty = bare_batch(*this, queue_empty_kernel, kLaunches, Replay::kRecorded);
      launch_seconds_ = fastest_run(*empty, 0.003).seconds / kLaunches;
    }
    return {info_.gbytes_per_s, launch_seconds_};
  }

  bool usable() override { return cudaDeviceSynchronize() == cudaSuccess; }

  // A GPU that rests as long as it has worked stays cool enough for its speed to repeat.
  void rest(double seconds) override {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }

  // Work that lasts through the samples is there after them too, and looking during them would
  // take an SM from the kernel.
  double lost_share_during(const std::function<void()>& work) override {
    work();
    return timer_.share_of_other_contexts();
  }

  void await_idle(double quiet_seconds, double most_seconds) override {
    await_sleeping_threads(quiet_seconds, most_seconds);
    CHECK_CUDA(cudaDeviceSynchronize());
  }

  Index free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    CHECK_CUDA(cudaMemGetInfo(&free, &total));
    return memory_.free_bytes(static_cast<Index>(free));
  }

  Buffer allocate(Index bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, static_cast<std::size_t>(bytes));
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());
      throw OutOfMemory("one buffer " + memory_shortfall(static_cast<double>(bytes), free_bytes()));
    }
    check_cuda(status, "cudaMalloc");
    return {static_cast<std::byte*>(memory), Release<cudaFree>{}};
  }

  void set_bytes(void* first, Index bytes, std::uint8_t value) override {
    CHECK_CUDA(cudaMemsetAsync(first, value, static_cast<std::size_t>(bytes), stream_.get()));
  }

  std::vector<std::uint8_t> read_bytes(const void* first, Index bytes) override {
    std::vector<std::uint8_t> copy(static_cast<std::size_t>(bytes));
    CHECK_CUDA(cudaMemcpy(copy.data(), first, copy.size(), cudaMemcpyDeviceToHost));
    return copy;
  }

  void write_bytes(void* first, std::span<const std::uint8_t> bytes) override {
    CHECK_CUDA(cudaMemcpy(first, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  }

  bool fill(const FillJob& job) override { return answer_of(queue_refill, 0, job) != 0; }

  // The memset stands between the fill and a kernel that may start before the one before it ends.
  void queue_fill(const FillJob& job) override {
    queue_refill(job, reinterpret_cast<DeviceWord*>(word_.get()), stream_.get());
    set_bytes(word_.get(), sizeof(DeviceWord), 0);
  }

  std::optional<Index> find_unsound(const void* first, const MatrixDesc& c) override {
    const auto index = static_cast<Index>(answer_of(queue_find_unsound, 0xff, first, c));
    return index < 0 ? std::nullopt : std::optional(index);
  }

  Tally compare(const Comparison& comparison, std::span<const Tile> tiles) override {
    Tally total{};
    while (!tiles.empty()) {
      const std::span<const Tile> part = tiles.first(std::min(tiles.size(), kTilesPerLaunch));
      std::ranges::copy(part, tiles_.get());
      queue_compare(comparison, tiles_.get(), static_cast<unsigned>(part.size()), tallies_.get(),
                    stream_.get());
      CHECK_CUDA(cudaStreamSynchronize(stream_.get()));
      for (const Tally& tally : std::span(tallies_.get(), part.size())) total.merge(tally);
      tiles = tiles.subspan(part.size());
    }
    return total;
  }

  std::uint64_t fingerprint(const void* first, Index bytes) override {
    return answer_of(queue_fingerprint, 0, first, bytes);
  }

  // One pinned buffer serves for all the pieces, so that the host needs no room for the matrices.
  std::optional<double> time_transfers(const Problem& problem, const Operands& operands) override {
    const Traffic traffic(problem);
    const auto piece = static_cast<std::size_t>(std::min(traffic.total(), 256.0 * (1 << 20)));
    const Mapped<std::byte> host = allocate_mapped<std::byte>(piece);
    const auto copy = [&](const void* matrix, double bytes, cudaMemcpyKind direction) {
      const auto size = static_cast<std::size_t>(bytes);
      const bool inwards = direction == cudaMemcpyHostToDevice;
      for (std::size_t done = 0; done < size; done += piece) {
        std::byte* place = static_cast<std::byte*>(const_cast<void*>(matrix)) + done;
        CHECK_CUDA(cudaMemcpyAsync(inwards ? place : host.get(), inwards ? host.get() : place,
                                   std::min(piece, size - done), direction, stream_.get()));
      }
    };
    const auto copy_all = [&] {
      copy(operands.a, traffic.a, cudaMemcpyHostToDevice);
      copy(operands.b, traffic.b, cudaMemcpyHostToDevice);
      copy(operands.c0, traffic.c0, cudaMemcpyHostToDevice);
      copy(operands.bias, traffic.bias, cudaMemcpyHostToDevice);
      copy(operands.a_scales, traffic.a_scales, cudaMemcpyHostToDevice);
      copy(operands.b_scales, traffic.b_scales, cudaMemcpyHostToDevice);
      copy(operands.c, traffic.c, cudaMemcpyDeviceToHost);
    };
    std::vector<double> times(5);
    for (double& seconds : times) seconds = timer_.time_direct(copy_all, 1).seconds;
    return median(times);
  }

  std::unique_ptr<Batch> batch(const Problem& /*problem*/, const Launch& launch,
                               std::vector<Operands> operands, Replay replay) override {
    const auto launch_all = [launch, all = std::move(operands), stream = stream_.get()] {
      for (const Operands& one : all) {
        launch(one, stream);
        check_launch();
      }
    };
    return timer_.batch(launch_all, replay);
  }

 private:
  /// Runs a kernel that answers in one word, whose every byte starts as `start`.
  DeviceWord answer_of(auto queue, std::uint8_t start, const auto&... arguments) {
    set_bytes(word_.get(), sizeof(DeviceWord), start);
    queue(arguments..., reinterpret_cast<DeviceWord*>(word_.get()), stream_.get());
    DeviceWord value = 0;
    CHECK_CUDA(cudaMemcpy(&value, word_.get(), sizeof value, cudaMemcpyDeviceToHost));
    return value;
  }

  DeviceInfo info_;
  GpuMemory memory_;
  NvmlCard nvml_;
  OwnedStream stream_;
  Buffer word_;
  Mapped<Tile> tiles_;
  Mapped<Tally> tallies_;
  CudaTimer timer_;
  std::optional<double> launch_seconds_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int ordinal) {
  return std::make_unique<CudaDevice>(ordinal);
}

}  // namespace gemmflops
