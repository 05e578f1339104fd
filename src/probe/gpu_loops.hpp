// Only a build with CUDA has these.
#pragma once

#include "probe/rates.hpp"

namespace gemmflops {

std::vector<Loop> gpu_loops(Device& gpu);

// Its parts, each in a file that is compiled for the cards that have its instructions.
void add_plain_loops(Device& gpu, std::vector<Loop>& loops);
void add_mma_loops(Device& gpu, std::vector<Loop>& loops);
void add_wgmma_loops(Device& gpu, std::vector<Loop>& loops);

/// Without its launch.
Loop tensor_loop(const DeviceInfo& gpu, Dtype dtype, const char* instruction,
                 double work_per_round);

}  // namespace gemmflops
