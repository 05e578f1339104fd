#pragma once

#include "device/device.hpp"
#include "kernels/cuda/tiling/repacking.hpp"

namespace gemmflops::gpu {

class SplitPlanes {
 public:
  SplitPlanes(const MatrixDesc& given, Device& device);

  [[nodiscard]] const MatrixDesc& operand() const { return planes_; }
  [[nodiscard]] const void* data() const { return data_.get(); }
  /// For each row, the power of two that undoes its scaling.
  [[nodiscard]] const float* scales() const { return reinterpret_cast<float*>(scales_.get()); }

  /// Queues the conversion, which adds the hazards that it finds to `*hazards`.
  void run(const void* given, unsigned* hazards, void* stream) const;

 private:
  MatrixDesc given_;
  MatrixDesc planes_;
  Buffer data_;
  Buffer scales_;
};

// The hazards: when two fp16 parts can't stand in for fp32. See planes.cu for the reasoning.

/// Some value is so far below its row's largest that its low part lost bits.
inline constexpr unsigned kLostBits = 1;
/// In some row, a few values tower over the rest.
inline constexpr unsigned kPeakedRow = 2;
/// Some row has an infinity or a NaN, or is too large or too small to scale.
inline constexpr unsigned kOutOfRange = 4;

/// For a Condition: a bit for each set of hazards that is harmless.
inline constexpr unsigned kHarmlessHazards = 1U << 0 | 1U << kLostBits | 1U << kPeakedRow;

}  // namespace gemmflops::gpu
