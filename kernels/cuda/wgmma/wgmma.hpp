// The host's side of the wgmma kernel, for the two kernels that are built on it.
#pragma once

#include "kernels/cuda/common/condition.hpp"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/common/stream_k.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

/// A factor for each row of A and column of B, in device memory, for a Math that uses them.
struct WgmmaScales {
  const float* rows = nullptr;
  const float* columns = nullptr;
};

struct WgmmaJob : WgmmaProduct {
  Tiling tiling;
  SplitK split_k;
  FixupScratch stream_k;
  int sms = 0;
  WgmmaScales scales = {};
  Condition condition = {};
};

/// Launches the kernel and split-K's reduction: repacking is the caller's. Each dtype is compiled
/// in a unit of its own.
template <Dtype kDtype>
Launch wgmma_launch(const WgmmaJob& job);

}  // namespace gemmflops::gpu
