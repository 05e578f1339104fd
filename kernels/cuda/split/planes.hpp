#pragma once

#include "device/device.hpp"
#include "kernels/cuda/common/operand.hpp"

namespace gemmflops::gpu {

/// An fp32 operand as pairs of fp16, K-major. Each 128 bytes of a line hold the high parts of 32
/// values, then their low parts.
class SplitPlanes {
 public:
  SplitPlanes(const Operand& given, Device& device);

  [[nodiscard]] const Operand& operand() const { return planes_; }
  [[nodiscard]] const void* data() const { return data_.get(); }
  /// For each row, the power of two that undoes its scaling.
  [[nodiscard]] const float* scales() const { return reinterpret_cast<float*>(scales_.get()); }

  /// Queues the conversion, which adds the hazards that it finds to `*hazards`.
  void run(const void* given, unsigned* hazards, void* stream) const;

 private:
  Operand given_;
  Operand planes_;
  Buffer data_;
  Buffer scales_;
};

}  // namespace gemmflops::gpu
