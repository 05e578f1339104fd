// Names for "the device's own library", so that one suite or command serves a GPU and a CPU.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/case.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops {

inline constexpr const char* kVendor = "vendor";
inline constexpr const char* kVendorBest = "vendor-best";
inline constexpr std::array<std::string_view, 2> kVendorNames{kVendor, kVendorBest};

/// The same method, with the names of the kernels that stand behind these for the problem.
Method with_real_names(Method method, const Problem& problem, DeviceKind device,
                       std::span<const Kernel> kernels);

}  // namespace gemmflops
