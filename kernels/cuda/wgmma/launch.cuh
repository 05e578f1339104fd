#pragma once

#include "kernels/cuda/persistent/launch.cuh"
#include "kernels/cuda/wgmma/consumer.cuh"

namespace gemmflops::gpu {

/// Compiles the kernel for each height that the arithmetic has, and picks the job's.
template <class Math>
Launch launch_for_math(const PersistentJob& job, Device& device) {
  return with_constant<kWgmmaHeights.size()>(
      job.tiling.rows / kWarpgroupRows - 1, [&](auto index) -> Launch {
        constexpr int kRows = kWgmmaHeights[decltype(index)::value];
        if constexpr (may_ping_pong(Math::kArithmetic, kRows)) {
          if (job.tiling.is_ping_pong)
            return persistent_launch<WgmmaConfig<Math, kRows, true>>(job, device);
        }
        if constexpr (widest_tile(Math::kArithmetic, Math::kInput, kRows) > 0) {
          return persistent_launch<WgmmaConfig<Math, kRows>>(job, device);
        } else {
          throw std::logic_error("wgmma has no tile " + job.tiling.name());
        }
      });
}

template <Dtype kDtype, Arithmetic kArithmetic>
Launch wgmma_launch(const PersistentJob& job, Device& device) {
  return launch_for_math<Math<kDtype, kArithmetic>>(job, device);
}

}  // namespace gemmflops::gpu
