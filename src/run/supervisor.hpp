#pragma once

#include <functional>
#include <span>
#include <string>

#include "core/row.hpp"
#include "run/toolbox.hpp"

namespace gemmflops {

struct Listener {
  /// Takes the rows of each case as it finishes, with the index of its job. A row without a kernel
  /// is the device's failure.
  std::function<void(std::size_t, std::vector<Row>)> on_rows;
  /// Told the kernel that is being measured, several times a second.
  std::function<void(const std::string&)> on_progress;
  /// Told of a low clock, for each row that had one.
  std::function<void(const std::string&)> on_low_clock;
  /// Asked several times a second.
  std::function<bool()> should_stop;
};

/// The row that stands for a device's failure at one of its cases.
Row device_failure(const Job& job, std::size_t index, const std::string& reason);

/// Runs all the jobs at once, each in a worker process, and starts another worker whenever a kernel
/// ends one. This process must not have used CUDA or OpenMP: neither survives a fork.
void supervise(const Toolbox& toolbox, std::span<const Job> jobs, const Listener& listener);

}  // namespace gemmflops
