// The process that touches the device. It sends its parent one JSON object a line:
//   {"opened": true}                    the device is open
//   {"kernel": name, "seconds": limit}  what runs next, and when to give up on it
//   {"rows": their JSON, as text}       the next case is done
//   {"low_clock": warning}              one of those rows had a clock far below its boost clock
//   {"fatal": message}                  the device is lost to this process
#pragma once

#include "measure/measure.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

/// Measures the job from its case `first` on. `faults` ended earlier workers on that case.
void work(const Toolbox& toolbox, const Job& job, std::size_t first, Faults faults,
          int to_parent) noexcept;

}  // namespace gemmflops
