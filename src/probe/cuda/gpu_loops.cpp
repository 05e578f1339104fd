#include "probe/gpu_loops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/cuda/open_cuda.hpp"
#include "device/cuda/runtime.hpp"
#include "device/gpu_memory.hpp"

namespace gemmflops {
namespace {

Loop copy_loop(std::string name, const Buffer& target, const Buffer& source, Index bytes,
               std::optional<double> theoretical) {
  return {
      std::move(name),
      static_cast<double>(bytes),
      true,
      theoretical,
      {},
      [=](int rounds, void* stream) {
        for (int round = 0; round < rounds; ++round) {
          CHECK_CUDA(cudaMemcpyAsync(target.get(), source.get(), static_cast<std::size_t>(bytes),
                                     cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
        }
      }};
}

/// Null if that card has no room, or is closed to us.
Buffer allocate_on_peer(int peer, int own, Index bytes) {
  void* memory = nullptr;
  const bool allocated = cudaSetDevice(peer) == cudaSuccess &&
                         cudaMalloc(&memory, static_cast<std::size_t>(bytes)) == cudaSuccess;
  static_cast<void>(cudaGetLastError());
  CHECK_CUDA(cudaSetDevice(own));
  return allocated ? Buffer(static_cast<std::byte*>(memory), Release<cudaFree>{}) : nullptr;
}

void add_copy_loops(Device& gpu, std::vector<Loop>& loops) {
  const Index bytes = std::min(Index{256} << 20, gpu.free_bytes() / 4);
  const auto size = static_cast<std::size_t>(bytes);
  const Buffer card = gpu.allocate(bytes);
  const Buffer pinned(allocate_mapped<std::byte>(size).release(), Release<cudaFreeHost>{});
  const auto heap = std::make_shared<std::vector<std::byte>>(size, std::byte{1});
  const Buffer pageable(heap, heap->data());
  const int own = std::stoi(gpu.info().id);
  const std::optional<double> pcie =
      cuda_memory(own).link_gbytes_per_s(NvmlCard(gpu.info().pci).pcie_gbytes_per_s());
  loops.push_back(copy_loop("host to card, pinned", card, pinned, bytes, pcie));
  loops.push_back(copy_loop("card to host, pinned", pinned, card, bytes, pcie));
  loops.push_back(copy_loop("host to card, pageable", card, pageable, bytes, pcie));
  loops.push_back(copy_loop("card to host, pageable", pageable, card, bytes, pcie));

  // Round a ring, so that each card is tried once as a source and once as a target.
  const int peer = (own + 1) % count_cuda_devices();
  const Buffer far = peer == own ? nullptr : allocate_on_peer(peer, own, bytes);
  if (!far) return;
  const cudaError_t status = cudaDeviceEnablePeerAccess(peer, 0);
  static_cast<void>(cudaGetLastError());
  const bool direct = status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
  // A direct link may be NVLink, whose rate we don't know.
  loops.push_back(copy_loop(fmt::format("card to GPU {}, {}", peer, direct ? "direct" : "via host"),
                            far, card, bytes, direct ? std::nullopt : pcie));
}

}  // namespace

Loop tensor_loop(const DeviceInfo& gpu, Dtype dtype, const char* instruction,
                 double work_per_round) {
  const Peak peak = gpu_peak(gpu, dtype);
  Loop loop{fmt::format("{} {}", name_of(dtype), instruction),
            work_per_round,
            false,
            peak.gflops,
            {},
            {}};
  if (peak.flop_per_clock) loop.theoretical_per_sm_clock = *peak.flop_per_clock / gpu.processors;
  return loop;
}

std::vector<Loop> gpu_loops(Device& gpu) {
  std::vector<Loop> loops;
  add_plain_loops(gpu, loops);
  if (gpu.info().usable_capability() >= 80) add_mma_loops(gpu, loops);
  if (gpu.info().compute_capability == 90 && !gpu.info().lacks_wgmma_code)
    add_wgmma_loops(gpu, loops);
  add_copy_loops(gpu, loops);
  std::ranges::stable_sort(loops, {}, &Loop::moves_bytes);
  return loops;
}

}  // namespace gemmflops
