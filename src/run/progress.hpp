#pragma once

#include <span>
#include <string>
#include <vector>

#include "run/toolbox.hpp"

namespace gemmflops {

/// Roughly how long a case takes with all its kernels, on an H100 or on a few CPU cores. It needs
/// no device.
double estimate_seconds(const Case& job, DeviceKind device);

/// Weighs each case by its estimate, and corrects that by how long the finished ones took.
class Progress {
 public:
  explicit Progress(std::span<const Job> jobs);

  void finish_case(std::size_t job, double now_seconds);

  /// "[#####---------------] 12 of 48 cases, about 95 s left"
  [[nodiscard]] std::string line(double now_seconds) const;

 private:
  struct Track {
    const Job* job;
    double estimated_seconds = 0;
    std::size_t cases_done = 0;
    double estimate_of_done = 0;
    double seconds_taken = 0;
  };
  std::vector<Track> tracks_;
};

}  // namespace gemmflops
