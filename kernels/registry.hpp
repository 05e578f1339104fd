#pragma once

#include <span>
#include <string_view>

#include "kernels/kernel.hpp"

namespace gemmflops {

/// Every kernel, in the order of a report. A build without CUDA still knows the GPU kernels' names.
std::vector<Kernel> built_in_kernels();

/// Null if this kind of device has no kernel of that name. "tuned:3" finds `tuned`.
const Kernel* find_kernel(std::span<const Kernel> kernels, std::string_view name,
                          DeviceKind device);

/// What runs when `--kernel` is not given.
std::vector<std::string> default_kernels();

/// The same with `--sustain`, where each kernel takes the whole time.
std::vector<std::string> sustained_kernels();

/// `vendor` is the first of these that takes the case.
std::vector<std::string> cpu_libraries();

/// What `speedup` is against when `--baseline` is not given: the fastest of the first group of
/// which any ran.
using Baselines = std::vector<std::vector<std::string>>;
Baselines default_baselines();

}  // namespace gemmflops
