#include <utility>

#include "device/cuda/runtime.hpp"
#include "tests/support/planted.hpp"

namespace gemmflops::test {
namespace {

constexpr int kThreads = 128;

template <class A, class B>
__global__ void planted_kernel(Planted planted) {
  const Index number = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (number < planted.problem.c_elements()) planted.element<A, B>(number);
}

__global__ void store_kernel(int* target) { *target = 1; }

__global__ void spin_kernel(const volatile unsigned* word) {
  const unsigned first = *word;
  while (*word == first) {
  }
}

__global__ void walk_kernel(const void* zeros) { walk_lines(zeros); }

cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

void planted_on_gpu(Bug bug, const Problem& problem, const Operands& operands, void* stream) {
  const auto grid =
      static_cast<unsigned>(ceil_div<Index>(problem.batch * problem.m * problem.n, kThreads));
  visit_dtype(problem.dtype, [&](auto a, auto b) {
    planted_kernel<decltype(a), decltype(b)>
        <<<grid, kThreads, 0, as_stream(stream)>>>(Planted{bug, problem, operands});
  });
}

struct Remembers {
  std::shared_ptr<void> memory;

  void operator()(const Problem& problem, const Operands& operands, void* stream) {
    const auto bytes = static_cast<std::size_t>(problem.c().bytes());
    if (!memory) {
      void* allocated = nullptr;
      CHECK_CUDA(cudaMalloc(&allocated, bytes));
      memory = {allocated, Release<cudaFree>{}};
      Operands into_memory = operands;
      into_memory.c = allocated;
      planted_on_gpu(Bug::kNone, problem, into_memory, stream);
    }
    CHECK_CUDA(cudaMemcpyAsync(operands.c, memory.get(), bytes, cudaMemcpyDeviceToDevice,
                               as_stream(stream)));
  }
};

struct OwnStream {
  std::shared_ptr<CUstream_st> own;

  void operator()(const Problem& problem, const Operands& operands, void* /*stream*/) {
    if (!own) {
      cudaStream_t created = nullptr;
      CHECK_CUDA(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
      own = {created, Release<cudaStreamDestroy>{}};
    }
    planted_on_gpu(Bug::kNone, problem, operands, own.get());
  }
};

}  // namespace

void walk_lines_on_gpu(const void* zeros, void* stream) {
  walk_kernel<<<1, 1, 0, as_stream(stream)>>>(zeros);
}

void add_planted_gpu_kernels(std::vector<Kernel>& kernels) {
  const auto add = [&](const char* name, const auto& launch) {
    kernels.push_back(kernel_of(name, DeviceKind::kGpu, launch));
  };
  for (std::size_t bug = 0; bug < kBugNames.size(); ++bug) {
    add(kBugNames.at(bug), [bug](const Problem& problem, const Operands& operands, void* stream) {
      planted_on_gpu(static_cast<Bug>(bug), problem, operands, stream);
    });
  }
  add("first-only",
      [done = false](const Problem& problem, const Operands& operands, void* stream) mutable {
        planted_on_gpu(std::exchange(done, true) ? Bug::kNothing : Bug::kNone, problem, operands,
                       stream);
      });
  add("remembers", Remembers{});
  add("launch-error", [](const Problem&, const Operands& operands, void* stream) {
    store_kernel<<<1, 4096, 0, as_stream(stream)>>>(static_cast<int*>(operands.c));
  });
  add("crashes", [](const Problem&, const Operands&, void* stream) {
    store_kernel<<<1, 1, 0, as_stream(stream)>>>(nullptr);
  });
  add("hangs", [](const Problem&, const Operands& operands, void* stream) {
    spin_kernel<<<1, 1, 0, as_stream(stream)>>>(static_cast<const unsigned*>(operands.a));
  });
  add("synchronises", [](const Problem& problem, const Operands& operands, void* stream) {
    planted_on_gpu(Bug::kNone, problem, operands, stream);
    CHECK_CUDA(cudaDeviceSynchronize());
  });
  add("default-stream", [](const Problem& problem, const Operands& operands, void*) {
    planted_on_gpu(Bug::kNone, problem, operands, nullptr);
  });
  add("own-stream", OwnStream{});
}

}  // namespace gemmflops::test
