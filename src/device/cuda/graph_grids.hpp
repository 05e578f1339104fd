#pragma once

#include <cuda_runtime_api.h>

#include "device/grids.hpp"

namespace gemmflops {

/// Empty if the driver won't describe one of its kernels.
std::vector<Grid> grids_of(cudaGraph_t graph);

}  // namespace gemmflops
