#include "core/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gemmflops {
namespace {

constexpr std::string_view kEmulation = "lets cuBLAS emulate fp32 or fp64 with narrower types";
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kVariables{{
    {"NVIDIA_TF32_OVERRIDE=", "changes whether cuBLAS uses tf32"},
    {"CUBLAS_EMULAT", kEmulation},
    {"CUBLAS_FIXEDPOINT_", kEmulation},
    {"CUBLAS_WORKSPACE_CONFIG=", "can slow cuBLAS"},
    {"CUDA_LAUNCH_BLOCKING=", "can add the host's launch time to every sample"},
    {"DNNL_MAX_CPU_ISA=", "limits oneDNN's choice of kernels"},
    {"ONEDNN_MAX_CPU_ISA=", "limits oneDNN's choice of kernels"},
    {"OMP_NUM_THREADS=", "sets how many CPU threads are measured"},
    {"OMP_THREAD_LIMIT=", "limits how many CPU threads are measured"},
    {"OPENBLAS_CORETYPE=", "overrides OpenBLAS's choice of kernels"},
    {"OPENBLAS_L2_SIZE=", "overrides OpenBLAS's block sizes"},
}};

}  // namespace

std::optional<std::string> host_name() {
  std::array<char, 256> name{};
  if (gethostname(name.data(), name.size() - 1) != 0) return std::nullopt;
  return name.data();
}

std::vector<Influence> influences() {
  std::vector<Influence> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    for (const auto& [prefix, effect] : kVariables) {
      if (setting.starts_with(prefix)) found.push_back({std::string(setting), effect});
    }
  }
  std::ranges::sort(found, {}, &Influence::setting);
#ifndef __OPTIMIZE__
  found.push_back({"debug build", "slows our kernels: configure with -DCMAKE_BUILD_TYPE=Release"});
#endif
  return found;
}

}  // namespace gemmflops
