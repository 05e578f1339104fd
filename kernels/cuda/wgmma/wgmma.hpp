// The host's side of the wgmma kernel, for the two kernels that are built on it.
#pragma once

#include "kernels/cuda/common/condition.hpp"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

struct WgmmaJob {
  Problem problem;
  /// Of the product `as_multiplied`.
  KernelInputs inputs;
  Tiling tiling;
  Condition condition = {};
};

/// Launches the kernel and split-K's reduction: repacking is the caller's. These are compiled in
/// the files of units/, side by side.
template <Dtype kDtype, Arithmetic kArithmetic = wgmma_arithmetic(kDtype)>
Launch wgmma_launch(const WgmmaJob& job, Device& device);

/// What a row of the wgmma kernel must say of the toolkit that built it. ptxas 12.0 serialises the
/// matrix instructions of most tiles (its C7515), and spills registers in the large ones.
inline std::optional<std::string> wgmma_toolkit_caveat(int cuda_version = GEMMFLOPS_CUDA_VERSION) {
  if (cuda_version >= 12010) return std::nullopt;
  return "built with CUDA 12.0, whose compiler can slow this kernel; rebuild with 12.1 or later";
}

}  // namespace gemmflops::gpu
