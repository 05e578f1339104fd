// The inputs are zeros, which draw little power: the rate for each clock is what these show.
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/ptx/mma.cuh"
#include "probe/gpu_loops.hpp"

namespace gemmflops {
namespace {

constexpr int kWarps = 8;
constexpr int kBlocksPerSm = 2;
constexpr int kChains = 8;
constexpr int kPerRound = 64;

template <Scalar kInput, class Word, class Sum>
__global__ void __launch_bounds__(32 * kWarps) mma_loop_kernel(int rounds, Word zero, Sum* sink) {
  Word a[16 / sizeof(Word)];
  Word b[8 / sizeof(Word)];
  for (Word& word : a) word = zero;
  for (Word& word : b) word = zero;
  Sum sums[kChains][4];
#pragma unroll
  for (int i = 0; i < 4 * kChains; ++i) sums[i / 4][i % 4] = static_cast<Sum>(i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kPerRound; ++i)
      gpu::ptx::mma<kInput>(sums[i % kChains], sums[i % kChains] + 2, a, b);
  }
#pragma unroll
  for (int i = 0; i < 4 * kChains; ++i) {
    if (sums[i / 4][i % 4] < 0) *sink = sums[i / 4][i % 4];
  }
}

template <Dtype kDtype, class Word, class Sum>
Loop mma_loop(Device& device) {
  constexpr Scalar kInput = describe(kDtype).input;
  const auto blocks = static_cast<unsigned>(kBlocksPerSm * device.info().processors);
  constexpr double kFlop = 2.0 * 16 * 8 * 32 / size_of(kInput);
  Loop loop = tensor_loop(device.info(), kDtype, "mma.sync", kFlop * kPerRound * kWarps * blocks);
  loop.launch = [blocks, sink = device.allocate(sizeof(Sum))](int rounds, void* stream) {
    gpu::launch(mma_loop_kernel<kInput, Word, Sum>, {blocks, 32 * kWarps}, stream, rounds, Word{},
                reinterpret_cast<Sum*>(sink.get()));
  };
  return loop;
}

}  // namespace

void add_mma_loops(Device& gpu, std::vector<Loop>& loops) {
  if (units_per_sm(gpu.info()).tensor_fp64)
    loops.push_back(mma_loop<Dtype::kFp64, double, double>(gpu));
  loops.push_back(mma_loop<Dtype::kTf32, std::uint32_t, float>(gpu));
  loops.push_back(mma_loop<Dtype::kFp16, std::uint32_t, float>(gpu));
  loops.push_back(mma_loop<Dtype::kBf16, std::uint32_t, float>(gpu));
  loops.push_back(mma_loop<Dtype::kInt8, std::uint32_t, std::int32_t>(gpu));
}

}  // namespace gemmflops
