#include "plugin/adapter.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "include/gemmflops_plugin.h"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

static_assert(GEMMFLOPS_FP64 == int(Dtype::kFp64) && GEMMFLOPS_FP32 == int(Dtype::kFp32) &&
              GEMMFLOPS_TF32 == int(Dtype::kTf32) && GEMMFLOPS_FP16 == int(Dtype::kFp16) &&
              GEMMFLOPS_BF16 == int(Dtype::kBf16) && GEMMFLOPS_FP8 == int(Dtype::kFp8) &&
              GEMMFLOPS_FP8_FAST == int(Dtype::kFp8Fast) && GEMMFLOPS_INT8 == int(Dtype::kInt8) &&
              GEMMFLOPS_FP8_E5M2 == int(Dtype::kFp8E5m2));
static_assert(GEMMFLOPS_RELU == int(Activation::kRelu) && GEMMFLOPS_GELU == int(Activation::kGelu));
static_assert(GEMMFLOPS_TENSOR_SCALES == int(Scale::kTensor) &&
              GEMMFLOPS_ROW_SCALES == int(Scale::kRow) &&
              GEMMFLOPS_BLOCK_SCALES == int(Scale::kBlock));

// It stays loaded for good: its threads, or its work on the card, may outlive a launch.
const gemmflops_kernel& load(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw DeviceError(dlerror());
  const auto* plugin = static_cast<const gemmflops_kernel*>(dlsym(handle, "gemmflops_plugin"));
  if (plugin == nullptr) {
    throw DeviceError(
        "it defines no gemmflops_plugin; include <gemmflops_plugin.h>, and see docs/examples");
  }
  if (plugin->version < 1 || plugin->version > GEMMFLOPS_PLUGIN_VERSION) {
    throw DeviceError(
        fmt::format("it is written for interface version {}, and this gemmflops has 1 to {}",
                    plugin->version, GEMMFLOPS_PLUGIN_VERSION));
  }
  if (plugin->launch == nullptr) throw DeviceError("its launch function is null");
  return *plugin;
}

/// Source that was written for version 1 has version 2 once it is compiled again, and takes nothing
/// more for that.
Support support_of(const gemmflops_kernel& plugin) {
  constexpr std::array kFlags{std::pair{GEMMFLOPS_TAKES_EPILOGUE, Feature::kEpilogue},
                              std::pair{GEMMFLOPS_TAKES_OUT_DTYPE, Feature::kOutputType},
                              std::pair{GEMMFLOPS_TAKES_SCALES, Feature::kScales},
                              std::pair{GEMMFLOPS_TAKES_STRIDES, Feature::kStrides},
                              std::pair{GEMMFLOPS_TAKES_EXPERTS, Feature::kExperts}};
  using enum Dtype;
  Support support{{kFp64, kFp32, kTf32, kFp16, kBf16, kFp8, kFp8Fast, kInt8},
                  {Feature::kTransposes, Feature::kBatch, Feature::kAlphaBeta}};
  // Version 1's struct ends before this field.
  const std::uint32_t takes = plugin.version >= 2 ? plugin.takes : 0;
  for (const auto& [flag, feature] : kFlags) {
    if ((takes & flag) != 0) support.features.push_back(feature);
  }
  if ((takes & GEMMFLOPS_TAKES_FP8_E5M2) != 0) support.dtypes.push_back(kFp8E5m2);
  return support;
}

std::int32_t code_of(Scalar output) {
  if (output == Scalar::kF64) return GEMMFLOPS_FP64;
  if (output == Scalar::kF16) return GEMMFLOPS_FP16;
  if (output == Scalar::kBf16) return GEMMFLOPS_BF16;
  return output == Scalar::kI32 ? GEMMFLOPS_INT32 : GEMMFLOPS_FP32;
}

gemmflops_scale_layout layout_of(const ScaleDesc& scales) {
  return {scales.matrix_stride, scales.side_block, scales.side_stride, scales.depth_stride};
}

gemmflops_problem as_asked(const Problem& problem) {
  return {.dtype = static_cast<std::int32_t>(problem.dtype),
          .a_transposed = problem.layout.a_transposed ? 1 : 0,
          .b_transposed = problem.layout.b_transposed ? 1 : 0,
          .m = problem.m,
          .n = problem.n,
          .k = problem.k,
          .batch = problem.batch,
          .alpha = problem.alpha,
          .beta = problem.beta,
          .has_bias = problem.epilogue.bias ? 1 : 0,
          .activation = static_cast<std::int32_t>(problem.epilogue.activation),
          .out_dtype = code_of(problem.c().scalar),
          .bias_dtype = code_of(problem.bias().scalar),
          .scale = static_cast<std::int32_t>(problem.scale),
          .a_scales = layout_of(problem.a_scales()),
          .b_scales = layout_of(problem.b_scales()),
          .lda = problem.a_stride(),
          .ldb = problem.b_stride(),
          .ldc = problem.c_stride(),
          .experts = problem.experts};
}

std::vector<Launcher> prepare(const std::string& library, const Problem& problem, Device& device) {
  const gemmflops_kernel& plugin = load(library);
  if (const Refusal refusal = support_of(plugin).refusal(problem, device.info()))
    throw Unsupported(*refusal + "; a plugin names what more it takes in gemmflops_plugin.takes");
  const gemmflops_problem asked = as_asked(problem);
  if (const char* reason = plugin.decline == nullptr ? nullptr : plugin.decline(&asked)) {
    throw Unsupported(*reason == '\0' ? "the plugin declines this case" : reason);
  }
  const std::size_t bytes = plugin.workspace_bytes == nullptr ? 0 : plugin.workspace_bytes(&asked);
  if (bytes > 0 && std::cmp_greater(bytes, device.free_bytes())) {
    throw OutOfMemory("it " + memory_shortfall(static_cast<double>(bytes), device.free_bytes()));
  }
  const Buffer workspace = bytes == 0 ? nullptr : device.allocate(static_cast<Index>(bytes));
  return {{"plugin", [&plugin, asked, workspace](const Operands& operands, void* stream) {
             const gemmflops_operands given{operands.a,        operands.b,
                                            operands.c0,       operands.c,
                                            workspace.get(),   stream,
                                            operands.bias,     operands.a_scales,
                                            operands.b_scales, operands.expert_offsets};
             if (const char* error = plugin.launch(&asked, &given)) throw DeviceError(error);
           }}};
}

}  // namespace

DeviceKind device_of_plugin(const std::string& library) {
  return load(library).device == GEMMFLOPS_CPU ? DeviceKind::kCpu : DeviceKind::kGpu;
}

Prepare prepare_from(const std::string& library) {
  return [library](const Problem& problem, Device& own) { return prepare(library, problem, own); };
}

}  // namespace gemmflops
