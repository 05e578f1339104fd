#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/row.hpp"
#include "measure/runner.hpp"

namespace gemmflops {

/// Kernels that are not to be run on a case, each with the reason for its `error` row.
using Faults = std::map<std::string, std::string>;

/// One row for each of the case's kernels. Throws DeviceError only if the device is no longer
/// usable; the latest announcement then says whose doing it was.
std::vector<Row> measure_case(const Case& job, Device& device, std::span<const Kernel> kernels,
                              const Faults& faults, const Announce& announce);

}  // namespace gemmflops
