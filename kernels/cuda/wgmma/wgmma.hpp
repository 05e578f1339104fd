// The host's side of the wgmma kernel, for the two kernels that are built on it.
#pragma once

#include <functional>

#include "kernels/cuda/common/operand.hpp"
#include "kernels/cuda/common/tail_scratch.hpp"
#include "kernels/cuda/tiling/schedule.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

/// What `split` hands over besides its planes. All of it is device memory.
struct SplitScales {
  const float* rows = nullptr;
  const float* columns = nullptr;
  /// The kernel does nothing if must_fall_back holds for this.
  const unsigned* hazards = nullptr;
};

struct WgmmaJob {
  /// fp32 stands for the three products of `split`.
  Problem problem;
  Tiling tiling;
  /// As they lie at the launch, which is after any repacking.
  Operand a;
  Operand b;
  void* partial_sums = nullptr;
  TailScratch tail;
  SplitScales scales;
  int sms = 0;
};

/// Launches the kernel alone: repacking and reducing are the caller's.
Launch wgmma_launch(const WgmmaJob& job);

}  // namespace gemmflops::gpu
