#pragma once

#include "device/device.hpp"

namespace gemmflops::gpu {

/// Tensor cores can transpose only 16- and 64-bit types.
inline bool needs_transposing(const MatrixDesc& operand) {
  return !operand.k_major && (operand.element_bytes() == 1 || operand.element_bytes() == 4);
}

/// TMA and cp.async move 16 bytes at a time.
inline bool needs_repacking(const MatrixDesc& operand) {
  return needs_transposing(operand) || operand.pitch_bytes() % 16 != 0;
}

/// The operand as the tensor-core kernels read it.
inline MatrixDesc repacked(MatrixDesc operand) {
  if (!needs_repacking(operand)) return operand;
  operand.k_major = operand.k_major || needs_transposing(operand);
  // Lines on cache-line boundaries are read faster, but short ones would grow too much.
  const Index bytes = operand.line_length() * operand.element_bytes();
  operand.stride = round_up<Index>(bytes, bytes > 512 ? 128 : 16) / operand.element_bytes();
  return operand;
}

/// Brings an operand into the form that the tensor-core kernels read, as part of each launch.
class Repack {
 public:
  Repack(const MatrixDesc& given, Device& device);

  [[nodiscard]] const MatrixDesc& operand() const { return packed_; }

  /// Queues the copy, if one is needed, and returns where the operand then is.
  const void* run(const void* given, void* stream) const;

 private:
  MatrixDesc given_;
  MatrixDesc packed_;
  Buffer scratch_;
  bool pdl_;
};

/// "", or what a variant's name should say of the two operands' copies.
std::string describe_repacking(const Problem& problem);

}  // namespace gemmflops::gpu
