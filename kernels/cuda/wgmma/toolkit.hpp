#pragma once

#include <optional>
#include <string>

namespace gemmflops::gpu {

/// What a row of the wgmma kernel must say of the toolkit that built it. ptxas 12.0 serialises the
/// matrix instructions of most tiles (its C7515), and spills registers in the large ones.
inline std::optional<std::string> wgmma_toolkit_caveat(int cuda_version = GEMMFLOPS_CUDA_VERSION) {
  if (cuda_version >= 12010) return std::nullopt;
  return "built with CUDA 12.0, whose compiler can slow this kernel; rebuild with 12.1 or later";
}

}  // namespace gemmflops::gpu
