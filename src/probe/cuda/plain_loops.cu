// Arithmetic on the CUDA cores, and the card's own memory. Each kernel may store its result, which
// keeps the compiler from dropping the work.
#include <algorithm>

#include "device/cuda/runtime.hpp"
#include "device/operation.hpp"
#include "probe/gpu_loops.hpp"

namespace gemmflops {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerSm = 8;
constexpr int kChains = 8;
/// The loop's own instructions then take under 1% of the issue slots.
constexpr int kPerRound = 512;

template <class T, Operation kOperation>
__global__ void __launch_bounds__(kThreads) arithmetic_kernel(int rounds, T operand, T* sink) {
  T chains[kChains];
#pragma unroll
  for (int i = 0; i < kChains; ++i) chains[i] = static_cast<T>(threadIdx.x + i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kPerRound; ++i) {
      T& chain = chains[i % kChains];
      if constexpr (kOperation == Operation::kAdd) chain = chain + operand;
      if constexpr (kOperation == Operation::kMultiply) chain = chain * operand;
      if constexpr (kOperation == Operation::kMultiplyAdd) chain = chain * operand + T{0.5};
    }
  }
#pragma unroll
  for (const T chain : chains) {
    if (chain < 0) *sink = chain;
  }
}

template <bool kCopies>
__global__ void __launch_bounds__(kThreads) memory_kernel(const uint4* source, uint4* target) {
  const Index index = Index{blockIdx.x} * kThreads + threadIdx.x;
  const uint4 words = source[index];
  if (kCopies || (words.x ^ words.y ^ words.z ^ words.w) != 0) target[index] = words;
}

template <class T>
void add_arithmetic(Device& gpu, const char* type, std::optional<int> cores,
                    std::vector<Loop>& loops) {
  constexpr std::array kKernels{arithmetic_kernel<T, Operation::kAdd>,
                                arithmetic_kernel<T, Operation::kMultiply>,
                                arithmetic_kernel<T, Operation::kMultiplyAdd>};
  const int blocks = kBlocksPerSm * gpu.info().processors;
  const Buffer sink = gpu.allocate(sizeof(T));
  const Peak fp32 = gpu.peak(Dtype::kFp32);
  for (const auto& [operation, name] : kOperations) {
    Loop& loop = loops.emplace_back();
    loop.name = type + (' ' + std::string(name));
    loop.work_per_round = static_cast<double>(blocks) * kThreads * kPerRound * flop_of(operation);
    if (cores) loop.theoretical_per_sm_clock = *cores * flop_of(operation);
    if (cores && fp32.gflops && fp32.flop_per_clock) {
      loop.theoretical =
          *fp32.gflops / *fp32.flop_per_clock * gpu.info().processors * *cores * flop_of(operation);
    }
    loop.launch = [blocks, sink, kernel = kKernels.at(static_cast<std::size_t>(operation))](
                      int rounds, void* stream) {
      kernel<<<blocks, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(
          rounds, T{1}, reinterpret_cast<T*>(sink.get()));
    };
  }
}

}  // namespace

void add_plain_loops(Device& gpu, std::vector<Loop>& loops) {
  const SmUnits units = units_per_sm(gpu.info());
  add_arithmetic<float>(gpu, "fp32", units.fp32_cores, loops);
  add_arithmetic<double>(gpu, "fp64", units.fp64_cores, loops);

  constexpr Index kPerBlock = kThreads * sizeof(uint4);
  const auto blocks =
      static_cast<unsigned>(std::min(Index{1} << 30, gpu.free_bytes() / 4) / kPerBlock);
  const Buffer source = gpu.allocate(blocks * kPerBlock);
  const Buffer target = gpu.allocate(blocks * kPerBlock);
  gpu.set_bytes(source.get(), blocks * kPerBlock, 1);
  for (const bool copies : {false, true}) {
    const auto kernel = copies ? memory_kernel<true> : memory_kernel<false>;
    loops.push_back({copies ? "memory copy, read + written" : "memory read",
                     static_cast<double>(blocks * kPerBlock) * (copies ? 2 : 1),
                     true,
                     gpu.info().gbytes_per_s,
                     {},
                     [=](int rounds, void* stream) {
                       for (int round = 0; round < rounds; ++round) {
                         kernel<<<blocks, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(
                             reinterpret_cast<const uint4*>(source.get()),
                             reinterpret_cast<uint4*>(target.get()));
                       }
                     }});
  }
}

}  // namespace gemmflops
