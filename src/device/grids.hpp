// What a captured graph shows of its kernels, without a profiler.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace gemmflops {

/// One kernel, as it was launched.
struct Grid {
  /// Mangled. Empty with a driver before CUDA 12.3.
  std::string symbol;
  std::array<std::int64_t, 3> blocks{};
  std::array<std::int64_t, 3> threads{};
  /// Of a thread.
  int registers = 0;
  int local_bytes = 0;
  /// Of a block: static and dynamic.
  std::int64_t shared_bytes = 0;
  int blocks_per_sm = 0;
  int most_threads_per_sm = 0;
};

/// A Batch that may be a graph is this too.
class HasGrids {
 public:
  virtual ~HasGrids() = default;

  /// Of all its launches. Empty without a graph, or if the driver won't say.
  [[nodiscard]] virtual std::vector<Grid> grids() const = 0;
};

}  // namespace gemmflops
