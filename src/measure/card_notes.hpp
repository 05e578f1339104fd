// What a reader of a row must know about the card that it was measured on.
#pragma once

#include "core/row.hpp"
#include "device/device_info.hpp"

namespace gemmflops {

/// Notes a unit that the card lacks, and a library that is older than the card.
void add_card_notes(Row& row, Dtype dtype, const DeviceInfo& info);

/// Set if the row's clock was lower than a healthy card's.
Text low_clock_warning(const Row& row, const DeviceInfo& info);

}  // namespace gemmflops
