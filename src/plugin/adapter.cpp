#include "plugin/load.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "include/gemmflops_plugin.h"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

static_assert(GEMMFLOPS_FP64 == int(Dtype::kFp64) && GEMMFLOPS_FP32 == int(Dtype::kFp32) &&
              GEMMFLOPS_TF32 == int(Dtype::kTf32) && GEMMFLOPS_FP16 == int(Dtype::kFp16) &&
              GEMMFLOPS_BF16 == int(Dtype::kBf16) && GEMMFLOPS_FP8 == int(Dtype::kFp8) &&
              GEMMFLOPS_FP8_FAST == int(Dtype::kFp8Fast) && GEMMFLOPS_INT8 == int(Dtype::kInt8));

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

std::vector<Launcher> prepare(const std::string& library, const Problem& problem, Device& device) {
  const gemmflops_kernel& plugin = load(library);
  const gemmflops_problem asked{static_cast<std::int32_t>(problem.dtype),
                                problem.layout.a_transposed ? 1 : 0,
                                problem.layout.b_transposed ? 1 : 0,
                                problem.m,
                                problem.n,
                                problem.k,
                                problem.batch,
                                problem.alpha,
                                problem.beta};
  if (const char* reason = plugin.decline == nullptr ? nullptr : plugin.decline(&asked)) {
    throw Unsupported(*reason == '\0' ? "the plugin declines this case" : reason);
  }
  const std::size_t bytes = plugin.workspace_bytes == nullptr ? 0 : plugin.workspace_bytes(&asked);
  if (bytes > 0 && std::cmp_greater(bytes, device.free_bytes())) {
    throw OutOfMemory("it " + memory_shortfall(static_cast<double>(bytes), device.free_bytes()));
  }
  const Buffer workspace = bytes == 0 ? nullptr : device.allocate(static_cast<Index>(bytes));
  return {{"plugin", [&plugin, asked, workspace](const Operands& operands, void* stream) {
             const gemmflops_operands given{operands.a, operands.b,      operands.c0,
                                            operands.c, workspace.get(), stream};
             if (const char* error = plugin.launch(&asked, &given)) throw DeviceError(error);
           }}};
}

}  // namespace

DeviceKind device_of_plugin(const std::string& library) {
  return load(library).device == GEMMFLOPS_CPU ? DeviceKind::kCpu : DeviceKind::kGpu;
}

Kernel plugin_kernel(const std::string& name, DeviceKind device, const std::string& library) {
  using enum Dtype;
  // What the header can describe. The plugin declines what it likes of that.
  const Support described{{kFp64, kFp32, kTf32, kFp16, kBf16, kFp8, kFp8Fast, kInt8},
                          {Feature::kTransposes, Feature::kBatch, Feature::kAlphaBeta}};
  return {name,
          device,
          "a plugin",
          described,
          [library](const Problem& problem, Device& own) { return prepare(library, problem, own); },
          true};
}

}  // namespace gemmflops
