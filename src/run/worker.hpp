// The process that touches the device. It sends its parent one JSON object a line:
//   {"opened": true}                    the device is open
//   {"kernel": name, "seconds": limit}  what runs next, and when to give up on it
//   {"rows": their JSON, as text}       the next case is done
//   {"fatal": message}                  the device is lost to this process
#pragma once

#include <span>

#include "measure/measure.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct Assignment {
  const Toolbox& toolbox;
  const DeviceChoice& device;
  std::span<const Case> cases;
  /// The kernels that ended earlier workers on the first of these cases.
  const Faults& faults;
};

void work(const Assignment& assignment, int to_parent) noexcept;

}  // namespace gemmflops
