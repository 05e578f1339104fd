#pragma once

#include "device/device.hpp"
#include "kernels/cuda/common/operand.hpp"

namespace gemmflops::gpu {

/// Brings an operand into the form that the tensor-core kernels read, as part of each launch.
class Repack {
 public:
  Repack(const Operand& given, Device& device);

  [[nodiscard]] const Operand& operand() const { return packed_; }

  /// Queues the copy, if one is needed, and returns where the operand then is.
  const void* run(const void* given, void* stream) const;

 private:
  Operand given_;
  Operand packed_;
  Buffer scratch_;
  bool overlap_;
};

/// "", or what a variant's name should say of the two operands' copies.
std::string describe_repacking(const Problem& problem);

}  // namespace gemmflops::gpu
