// The forms of tiling that the rule can choose, for tests that force each one.
#pragma once

#include <string>
#include <vector>

#include "kernels/cuda/tiling/rules.hpp"

namespace gemmflops::test {

/// With its kernel.
std::string full_name(const gpu::Tiling& tiling);

/// Those of every kernel that takes the problem.
std::vector<gpu::Tiling> all_tilings(const Problem& problem, const DeviceInfo& card);

/// Enough of them to have each tile, and for each height each way of clustering and of sharing k.
std::vector<gpu::Tiling> forms_for(const Problem& problem, const DeviceInfo& card);

struct LeastCase {
  Problem problem;
  gpu::Tiling tiling;
};

/// Every form of the type, each on the least product that fills its tiles and has more steps along
/// k than shared memory has stages. The layouts take turns.
std::vector<LeastCase> least_cases(Dtype dtype, Scale scale, const DeviceInfo& card);

}  // namespace gemmflops::test
