// The forms of tiling that the rules can choose, for tests that force each one.
#pragma once

#include <string>
#include <vector>

#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/registry.hpp"

namespace gemmflops::test {

struct TiledKernel {
  const char* name;
  std::vector<gpu::Tiling> (*tilings)(const Problem&, const DeviceInfo&);
  Launcher (*launcher)(const Problem&, const gpu::Tiling&, Device&);
};

struct Form {
  const TiledKernel* kernel;
  gpu::Tiling tiling;

  /// The same for tilings that differ only in their count of splits, as they run the same code.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_stream_k() const { return tiling.stream_k.tiles > 0; }
};

/// One tiling of each form that the rules have for the problem.
std::vector<Form> forms_for(const Problem& problem, const DeviceInfo& card);

struct LeastCase {
  Problem problem;
  Form form;
};

/// Every form of the type, each on the least product that fills its tiles and has more steps along
/// k than shared memory has stages. The layouts take turns.
std::vector<LeastCase> least_cases(Dtype dtype, const DeviceInfo& card);

}  // namespace gemmflops::test
