// The measurements that the rule's cost model is fitted to: a CSV file with a line for each shape,
// which has the card and the microseconds of some of its tilings.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "kernels/cuda/tiling/rules.hpp"

namespace gemmflops::refit {

/// A cost model as a list of numbers.
using Constants = std::array<double, sizeof(gpu::CostModel) / sizeof(double)>;

inline Constants constants_of(const gpu::CostModel& model) {
  return std::bit_cast<Constants>(model);
}
inline gpu::CostModel model_of(const Constants& constants) {
  return std::bit_cast<gpu::CostModel>(constants);
}

struct Timed {
  gpu::Tiling tiling;
  double microseconds;
};

struct TimedShape {
  std::string label;
  Problem problem;
  DeviceInfo card;
  /// Of cuBLAS's fastest candidate, or 0.
  double cublas_microseconds = 0;
  std::vector<Timed> tilings;

  [[nodiscard]] const Timed& fastest() const;
  /// The one that the model expects to be.
  [[nodiscard]] const Timed& choice(const gpu::CostModel& model) const;
};

inline constexpr const char* kTimingsHeader =
    "label,dtype,layout,m,n,k,batch,scale,experts,sms,clock_mhz,gbytes_per_s,cache_mib,cublas_us,"
    "tilings_us";

/// The Hopper card as each line of a shape sees it. In fp32 and fp64, a second line does without
/// the persistent kernels: the times of `register` and `mma` are all that other cards' rule has to
/// go by.
std::vector<DeviceInfo> views_of(const DeviceInfo& card, const Problem& problem);

std::string timings_line(const TimedShape& shape);

/// Only the shape's columns are needed, so it reads a shape file too. Times of tilings that the
/// kernels no longer have are passed over. Throws BadInput.
std::vector<TimedShape> read_timings(const std::string& file);

/// The geometric mean, over the shapes, of the chosen tiling's time over the fastest one's.
double mean_loss(const std::vector<TimedShape>& shapes, const gpu::CostModel& model);

}  // namespace gemmflops::refit
