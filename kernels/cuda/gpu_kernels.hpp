#pragma once

#include "kernels/cuda/tiling/schedule.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

std::vector<Launcher> prepare_naive(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tiled(const Problem& problem, Device& device);
std::vector<Launcher> prepare_register(const Problem& problem, Device& device);
std::vector<Launcher> prepare_mma(const Problem& problem, Device& device);
std::vector<Launcher> prepare_wgmma(const Problem& problem, Device& device);
std::vector<Launcher> prepare_split(const Problem& problem, Device& device);
std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device);
std::vector<Launcher> prepare_cublas(const Problem& problem, Device& device);
std::vector<Launcher> prepare_cublas_best(const Problem& problem, Device& device);

Refusal cublas_refusal(const Problem& problem, const DeviceInfo& gpu);

// The same kernels with a tiling of the caller's choice, from their lists in tilings.hpp.

/// With `hazards` (device memory), it runs only if must_fall_back holds for them.
Launcher register_launcher(const Problem& problem, const Tiling& tiling, Device& device,
                           const unsigned* hazards = nullptr);
Launcher mma_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher wgmma_launcher(const Problem& problem, const Tiling& tiling, Device& device);
Launcher split_launcher(const Problem& problem, const Tiling& tiling, Device& device);

}  // namespace gemmflops::gpu
