// The host's side of the wgmma kernel, for the two kernels that are built on it.
#pragma once

#include "kernels/cuda/persistent/job.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

/// Launches the kernel and split-K's reduction: repacking is the caller's. These are compiled in
/// the files of units/, side by side.
template <Dtype kDtype, Arithmetic kArithmetic = wgmma_arithmetic(kDtype)>
Launch wgmma_launch(const PersistentJob& job, Device& device);

}  // namespace gemmflops::gpu
