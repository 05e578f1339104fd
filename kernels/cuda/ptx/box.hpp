// What a TMA copy is told of its box. The host works some of these out too.
#pragma once

#include <cstdint>

namespace gemmflops::gpu::ptx {

/// Where a box begins in a batch of matrices.
struct BoxCorner {
  int along;
  int line;
  int matrix;
};

/// When L2 lets go of a copy's lines. The values are Hopper's encodings of the cache policies.
enum class Eviction : std::uint64_t { kNormal = 0x1000000000000000, kFirst = 0x12F0000000000000 };

}  // namespace gemmflops::gpu::ptx
