// How a plugin's launch occupies a GPU.
#pragma once

#include <optional>

#include "core/row.hpp"
#include "device/device.hpp"
#include "device/grids.hpp"

namespace gemmflops {

struct Footprint {
  /// For one product.
  std::int64_t kernels;
  /// The one with the most registers: a product needs more than a copy or a conversion does.
  Grid main;
};

/// Empty where the batch shows no kernels, or not the same number for each of its launches.
std::optional<Footprint> footprint_of(const Batch& batch, int launches);

void add_footprint(Row& row, const Footprint& footprint, Device& device);

}  // namespace gemmflops
