#pragma once

#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/persistent/job.hpp"

namespace gemmflops::gpu {

/// What a row of a persistent kernel must say of the toolkit that built it. ptxas 12.0 serialises
/// the wgmma instructions of most tiles (its C7515), and spills registers in the large ones.
inline std::optional<std::string> toolkit_caveat(int cuda_version = GEMMFLOPS_CUDA_VERSION) {
  if (cuda_version >= 12010) return std::nullopt;
  return "built with CUDA 12.0, whose compiler can slow this kernel; rebuild with 12.1 or later";
}

/// The job's `launch`, after any copies of its inputs.
inline Launcher launcher_of(const PersistentJob& job, const Launch& launch, Device& device) {
  // nvcc 12.0 can't pass a designated initialiser of a Launcher on to the host's compiler.
  const Launcher bare{job.tiling.name(), launch, std::nullopt, toolkit_caveat()};
  return with_repacking(bare, job.problem, job.given_inputs(), device);
}

}  // namespace gemmflops::gpu
