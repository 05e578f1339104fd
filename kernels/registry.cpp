#include "kernels/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cuda/gpu_kernels.hpp"

#if GEMMFLOPS_CUDA_VERSION
#define IF_CUDA(function) function
#else
#define IF_CUDA(function) nullptr
#endif

namespace gemmflops {
namespace {

/// The refusal of a kernel that takes every shape of these dtypes, on these compute capabilities.
auto takes(const std::vector<Dtype>& dtypes, int oldest = 0,
           int newest = std::numeric_limits<int>::max()) {
  return [=](const Problem& problem, const DeviceInfo& device) -> Refusal {
    if (device.compute_capability < oldest || device.compute_capability > newest) {
      return fmt::format("this kernel needs compute capability {}{}", capability_in_words(oldest),
                         oldest == newest ? "" : " or later");
    }
    if (std::ranges::count(dtypes, problem.dtype) > 0) return std::nullopt;
    std::vector<std::string_view> names(dtypes.size());
    std::ranges::transform(dtypes, names.begin(), [](Dtype dtype) { return name_of(dtype); });
    return fmt::format("this kernel takes {}", fmt::join(names, ", "));
  };
}

}  // namespace

std::vector<Kernel> built_in_kernels() {
  using enum Dtype;
  constexpr DeviceKind kGpu = DeviceKind::kGpu;
  constexpr DeviceKind kCpu = DeviceKind::kCpu;
  return {
      {"naive", kGpu, "one thread an element", nullptr, IF_CUDA(gpu::prepare_naive)},
      {"tiled", kGpu, "tiles in shared memory", nullptr, IF_CUDA(gpu::prepare_tiled)},
      {"register", kGpu, "tiles in registers, pipelined loads, plain multiply-add",
       takes({kFp64, kFp32}), IF_CUDA(gpu::prepare_register)},
      {"mma", kGpu, "tensor cores through mma.sync", takes({kFp64, kTf32, kFp16, kBf16, kInt8}, 80),
       IF_CUDA(gpu::prepare_mma)},
      {"wgmma", kGpu, "Hopper's tensor cores, fed by its copy engine",
       takes({kTf32, kFp16, kBf16, kFp8, kFp8Fast, kInt8}, 90, 90), IF_CUDA(gpu::prepare_wgmma)},
      {"split", kGpu, "fp32 accuracy emulated on fp16 tensor cores", takes({kFp32}, 90, 90),
       IF_CUDA(gpu::prepare_split)},
      {"tuned", kGpu, "whichever of our kernels suits the case and the card", nullptr,
       IF_CUDA(gpu::prepare_tuned)},
      {kCublasKernel, kGpu, "cuBLASLt's first choice", IF_CUDA(gpu::cublas_refusal),
       IF_CUDA(gpu::prepare_cublas)},
      {"cublas-best", kGpu, "the fastest of cuBLASLt's candidates", IF_CUDA(gpu::cublas_refusal),
       IF_CUDA(gpu::prepare_cublas_best)},
      {"naive", kCpu, "one loop nest an element", takes({kFp64, kFp32}), cpu::prepare_naive},
      {"tiled", kCpu, "blocks that fit the cache", takes({kFp64, kFp32}), cpu::prepare_tiled},
      {"blas", kCpu, "the BLAS library", takes({kFp64, kFp32}), cpu::prepare_blas},
  };
}

const Kernel* find_kernel(std::span<const Kernel> kernels, std::string_view name,
                          DeviceKind device) {
  const auto found = std::ranges::find_if(kernels, [&](const Kernel& kernel) {
    return kernel.name == name && kernel.device == device;
  });
  return found == kernels.end() ? nullptr : &*found;
}

std::vector<std::string> default_kernels(DeviceKind device) {
  if (device == DeviceKind::kCpu) return {"naive", "tiled", "blas"};
  return {"naive", "tiled", "tuned", "cublas"};
}

std::vector<std::string> sustained_kernels(DeviceKind device) {
  if (device == DeviceKind::kCpu) return {"blas"};
  return {"tuned", "cublas"};
}

std::vector<std::string> default_baselines() { return {"cublas-best", "cublas", "blas"}; }

}  // namespace gemmflops
