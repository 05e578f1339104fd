#pragma once

#include <bit>
#include <cstdint>

#include "core/problem.hpp"

namespace gemmflops::gpu {

/// Divides by a multiplication and a shift. A GPU has no instruction for it, and the 25 that take
/// its place delay a kernel's first load. Exact for dividends of 31 bits.
class Divisor {
 public:
  explicit Divisor(Index value)
      : value_(static_cast<unsigned>(value)),
        shift_(31 + static_cast<unsigned>(std::bit_width(value_ - 1))),
        factor_(static_cast<unsigned>(
            ((std::uint64_t{1} << shift_) - 1) / static_cast<std::uint64_t>(value) + 1)) {}

  [[nodiscard]] GEMMFLOPS_HOST_DEVICE unsigned value() const { return value_; }

  friend GEMMFLOPS_HOST_DEVICE unsigned operator/(unsigned dividend, const Divisor& divisor) {
    return static_cast<unsigned>(std::uint64_t{dividend} * divisor.factor_ >> divisor.shift_);
  }
  friend GEMMFLOPS_HOST_DEVICE unsigned operator%(unsigned dividend, const Divisor& divisor) {
    return dividend - dividend / divisor * divisor.value_;
  }

 private:
  unsigned value_;
  unsigned shift_;
  unsigned factor_;
};

}  // namespace gemmflops::gpu
