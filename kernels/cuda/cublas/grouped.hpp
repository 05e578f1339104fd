// All the experts in one call of cuBLAS's cublasGemmGroupedBatchedEx.
#pragma once

#include <optional>

#include "kernels/kernel.hpp"

namespace gemmflops::gpu::cublas {

/// Empty for what that call lacks: 8-bit inputs, epilogues, another output type, and experts that
/// are not aligned to 16 bytes. Throws Unsupported if the library won't load.
std::optional<Launcher> grouped_launcher(const Problem& problem, Device& device);

}  // namespace gemmflops::gpu::cublas
