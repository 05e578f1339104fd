// As in mma_loops.cu, the inputs are zeros.
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/ptx/wgmma.cuh"
#include "probe/gpu_loops.hpp"

namespace gemmflops {
namespace {

namespace ptx = gpu::ptx;

constexpr int kWarpgroups = 2;
constexpr int kThreads = 128 * kWarpgroups;
constexpr int kColumns = 256;
constexpr int kPerRound = 4;

/// Its registers leave room for only one block on an SM.
template <Scalar kInput, class Sum>
__global__ void __launch_bounds__(kThreads, 1) wgmma_loop_kernel(int rounds, Sum* sink) {
  __shared__ __align__(1024) uint4 tile[kColumns * 128 / sizeof(uint4)];
  for (unsigned i = threadIdx.x; i < sizeof tile / sizeof(uint4); i += kThreads) tile[i] = {};
  ptx::fence_proxy_async();
  __syncthreads();

  const std::uint64_t descriptor =
      ptx::wgmma_descriptor(ptx::descriptor_address(ptx::shared_address(tile)));
  Sum sums[2][kColumns / 4] = {};
  __builtin_assume(rounds > 0);
  ptx::pin_registers(sums);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    ptx::wgmma_fence();
#pragma unroll
    for (int i = 0; i < kPerRound; ++i) {
      ptx::wgmma<kInput, false, false>(ptx::Width<kColumns>{}, sums, descriptor + 2 * i,
                                       descriptor + 2 * i, true);
    }
    ptx::wgmma_commit();
    ptx::wgmma_wait<1>();
  }
  ptx::wgmma_wait<0>();
  ptx::pin_registers(sums);
#pragma unroll
  for (int i = 0; i < kColumns / 2; ++i) {
    if (sums[i % 2][i / 2] < 0) *sink = sums[i % 2][i / 2];
  }
}

template <Dtype kDtype, class Sum>
Loop wgmma_loop(Device& device) {
  constexpr Scalar kInput = describe(kDtype).input;
  const auto blocks = static_cast<unsigned>(device.info().processors);
  constexpr double kFlop = 2.0 * 64 * kColumns * 32 / size_of(kInput);
  Loop loop = tensor_loop(device.info(), kDtype, "wgmma", kFlop * kPerRound * kWarpgroups * blocks);
  loop.launch = [blocks, sink = device.allocate(sizeof(Sum))](int rounds, void* stream) {
    gpu::launch(wgmma_loop_kernel<kInput, Sum>, {blocks, kThreads}, stream, rounds,
                reinterpret_cast<Sum*>(sink.get()));
  };
  return loop;
}

}  // namespace

void add_wgmma_loops(Device& gpu, std::vector<Loop>& loops) {
  loops.push_back(wgmma_loop<Dtype::kTf32, float>(gpu));
  loops.push_back(wgmma_loop<Dtype::kFp16, float>(gpu));
  loops.push_back(wgmma_loop<Dtype::kBf16, float>(gpu));
  loops.push_back(wgmma_loop<Dtype::kFp8, float>(gpu));
  loops.push_back(wgmma_loop<Dtype::kInt8, std::int32_t>(gpu));
}

}  // namespace gemmflops
