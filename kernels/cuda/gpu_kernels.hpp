#pragma once

#include "kernels/cuda/common/condition.hpp"
#include "kernels/cuda/tiling/tiling.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

std::vector<Launcher> prepare_naive(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tiled(const Problem& problem, Device& device);
std::vector<Launcher> prepare_register(const Problem& problem, Device& device);
std::vector<Launcher> prepare_mma(const Problem& problem, Device& device);
std::vector<Launcher> prepare_wgmma(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tuned_best(const Problem& problem, Device& device);
std::vector<Launcher> prepare_cublas(const Problem& problem, Device& device);
std::vector<Launcher> prepare_cublas_best(const Problem& problem, Device& device);

Refusal cublas_refusal(const Problem& problem, const DeviceInfo& gpu);

/// With a tiling of the caller's choice, from the lists of tiling/candidates.hpp.
Launcher launcher_for(const Problem& problem, const Tiling& tiling, Device& device);

Launcher register_launcher(const Problem& problem, const Tiling& tiling, Device& device,
                           Condition condition = {});
Launcher gemv_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher mma_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher dmma_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher ffma_launcher(const Problem& problem, const Tiling& tiling, Device& device);

}  // namespace gemmflops::gpu
