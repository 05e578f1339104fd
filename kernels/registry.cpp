#include "kernels/registry.hpp"

#include <algorithm>
#include <cmath>

#include "core/candidate_name.hpp"
#include "device/tensor_cores.hpp"
#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/split/split.hpp"
#include "kernels/cuda/tiling/candidates.hpp"
#include "kernels/vendor.hpp"

#if GEMMFLOPS_CUDA_VERSION
#define IF_CUDA(function) function
#else
#define IF_CUDA(function) nullptr
#endif

namespace gemmflops {
namespace {

Refusal without_wgmma_code(const Problem& /*problem*/, const DeviceInfo& gpu) {
  if (!gpu.lacks_wgmma_code) return std::nullopt;
  return "its machine code won't load: CUDA_FORCE_PTX_JIT is set, or this build is for another "
         "card";
}

Refusal without_mma_code(const Problem& problem, const DeviceInfo& gpu) {
  if (gpu::mma_kernel_for(problem.dtype, gpu)) return std::nullopt;
  const std::string dtype(name_of(problem.dtype));
  if (has_tensor_cores_for(gpu, problem.dtype).value_or(true))
    return "this build has no " + dtype + " mma for this card; rebuild it with CUDA 12.4 or later";
  return "this card has no tensor cores for " + dtype;
}

Refusal onednn_refusal(const Problem& problem, const DeviceInfo& /*cpu*/) {
  if (problem.dtype == Dtype::kInt8 && (problem.alpha != 1 || problem.beta != 0))
    return "oneDNN applies alpha and beta in floats, which int8's sums don't fit";
  if (problem.beta != 0 &&
      !std::isnormal(static_cast<float>(problem.beta) / static_cast<float>(problem.alpha)))
    return "oneDNN takes beta as a multiple of alpha";
  if (problem.alpha != 1 && problem.epilogue.bias)
    return "oneDNN would scale the bias by alpha too";
  return std::nullopt;
}

}  // namespace

std::vector<Kernel> built_in_kernels() {
  using enum Dtype;
  using enum DeviceKind;
  const Support any = Support::everything();
  const Support wide = any.only({kFp64, kFp32});
  const Support mma{{kFp64, kTf32, kFp16, kBf16, kFp8, kFp8Fast, kInt8, kFp8E5m2},
                    any.features,
                    75,
                    any.newest_capability,
                    without_mma_code};
  const auto on_hopper = [&](std::vector<Dtype> dtypes) {
    return Support{std::move(dtypes), any.features, 90, 90, without_wgmma_code};
  };
  const Support wgmma = on_hopper({kTf32, kFp16, kBf16, kFp8, kFp8Fast, kInt8, kFp8E5m2});
  const Support split = on_hopper({kFp32});
  Support cublas = any;
  cublas.rules = gpu::cublas_refusal;
  Support onednn = any.only({kFp32, kTf32, kFp16, kBf16, kInt8});
  onednn.rules = onednn_refusal;
  // clang-format off
  return {
      {"naive", kGpu, "one thread an element", any, IF_CUDA(gpu::prepare_naive), false, {5e3}},
      {"tiled", kGpu, "tiles in shared memory", any, IF_CUDA(gpu::prepare_tiled), false, {15e3}},
      {"register", kGpu, "tiles in registers, pipelined loads, plain multiply-add", wide,
       IF_CUDA(gpu::prepare_register)},
      {"mma", kGpu, "tensor cores through mma.sync", mma, IF_CUDA(gpu::prepare_mma)},
      {"wgmma", kGpu, "Hopper's tensor cores, fed by TMA", wgmma, IF_CUDA(gpu::prepare_wgmma)},
      {"split", kGpu, "fp32 accuracy emulated on fp16 tensor cores", split,
       IF_CUDA(gpu::prepare_split)},
      {"tuned", kGpu, "whichever of our kernels suits the case and the card", any,
       IF_CUDA(gpu::prepare_tuned), false, {}, "tuned-best"},
      {"tuned-best", kGpu, "the fastest of our candidates", any,
       IF_CUDA(gpu::prepare_tuned_best), false, {{}, true}},
      {kCublasKernel, kGpu, "cuBLASLt's first choice", cublas, IF_CUDA(gpu::prepare_cublas),
       false, {}, "cublas-best"},
      {"cublas-best", kGpu, "the fastest of cuBLASLt's candidates", cublas,
       IF_CUDA(gpu::prepare_cublas_best), false, {{}, true}},
      {"naive", kCpu, "one loop nest an element", wide, cpu::prepare_naive, false, {1}},
      {"tiled", kCpu, "blocks that fit the cache", wide, cpu::prepare_tiled},
      {"tuned", kCpu, "packed blocks, and tiles in vector registers", any, cpu::prepare_tuned},
      {"onednn", kCpu, "oneDNN's matmul", onednn, cpu::prepare_onednn},
      {"blas", kCpu, "the BLAS library", wide.without(Feature::kEpilogue), cpu::prepare_blas},
  };
  // clang-format on
}

const Kernel* find_kernel(std::span<const Kernel> kernels, std::string_view name,
                          DeviceKind device) {
  const auto named = [&](std::string_view wanted) -> const Kernel* {
    const auto found = std::ranges::find_if(kernels, [&](const Kernel& kernel) {
      return kernel.name == wanted && kernel.device == device;
    });
    return found == kernels.end() ? nullptr : &*found;
  };
  if (const Kernel* kernel = named(name)) return kernel;
  const std::optional<CandidateName> candidate = CandidateName::parse(name);
  const Kernel* kernel = candidate ? named(candidate->kernel) : nullptr;
  return kernel != nullptr && named(kernel->candidates_from) != nullptr ? kernel : nullptr;
}

std::vector<std::string> default_kernels() { return {"naive", "tiled", "tuned", kVendor}; }

std::vector<std::string> sustained_kernels() { return {"tuned", kVendor}; }

std::vector<std::string> cpu_libraries() { return {"blas", "onednn"}; }

Baselines default_baselines() { return {{"cublas-best"}, {kCublasKernel}, cpu_libraries()}; }

}  // namespace gemmflops
