// Filling and checking on the GPU. Each function queues one kernel on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include "device/random_fill.hpp"
#include "device/reference.hpp"

namespace gemmflops {

using DeviceWord = unsigned long long;  // What CUDA's 64-bit atomics take.

/// Sets `*changed` to 1 if any element held another value.
void queue_refill(const FillJob& job, DeviceWord* changed, cudaStream_t stream);

/// Lowers `*lowest` to the index of any element that fails is_sound.
void queue_find_unsound(const void* first, const MatrixDesc& c, DeviceWord* lowest,
                        cudaStream_t stream);

/// Adds the buffer's fingerprint to `*sum`.
void queue_fingerprint(const void* first, Index bytes, DeviceWord* sum, cudaStream_t stream);

/// Writes one tally for each tile.
void queue_compare(const Comparison& comparison, const Tile* tiles, unsigned count, Tally* tallies,
                   cudaStream_t stream);

}  // namespace gemmflops
