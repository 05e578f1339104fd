// When a kernel can't read an operand as it lies, and what it reads instead.
#pragma once

#include "kernels/cuda/tiling/tiling.hpp"

namespace gemmflops::gpu {

struct KernelInput : MatrixDesc {
  /// Made by each launch: see common/repack.hpp.
  bool is_copy = false;
};

/// A and B as a kernel reads them.
struct KernelInputs {
  KernelInput a;
  KernelInput b;
};

/// TMA and cp.async move whole chunks of 16 bytes. TMA fills up a line's last chunk with zeros, but
/// cp.async would take what lies beyond k.
inline KernelInput as_read(MatrixDesc operand, NativeKernel kernel, bool may_be_mn_major) {
  const bool transposes = !operand.k_major && !may_be_mn_major;
  const bool ragged = !is_persistent(kernel) && operand.k_major &&
                      operand.depth * operand.element_bytes() % 16 != 0;
  if (!transposes && !ragged && operand.pitch_bytes() % 16 == 0) return {operand};
  operand.k_major = operand.k_major || transposes;
  // Lines on cache-line boundaries are read faster, but short ones would grow too much.
  const Index bytes = operand.line_length() * operand.element_bytes();
  operand.stride = round_up<Index>(bytes, bytes > 512 ? 128 : 16) / operand.element_bytes();
  return {operand, true};
}

/// An fp32 operand as pairs of fp16, K-major. Each 128 bytes of a line hold the high parts of 32
/// values, then their low parts.
inline MatrixDesc planes_of(const MatrixDesc& given) {
  const Index halves = 2 * round_up<Index>(given.depth, 32);
  return {Scalar::kF16, given.side, halves, given.batch, true, halves};
}

/// Of the product `as_multiplied`.
inline KernelInputs inputs_of(const Problem& problem, NativeKernel kernel,
                              Arithmetic arithmetic = Arithmetic::kNative) {
  if (arithmetic == Arithmetic::kFp16x3)
    return {{planes_of(problem.a()), true}, {planes_of(problem.b()), true}};
  if (kernel == NativeKernel::kWgmma && arithmetic == Arithmetic::kTurned)
    return {as_read(problem.a(), kernel, true), as_read(problem.b(), kernel, false)};
  if (kernel == NativeKernel::kTiled || kernel == NativeKernel::kRegister)
    return {{problem.a()}, {problem.b()}};
  // wgmma can transpose only 16-bit types. The others read all but bytes from shared memory singly.
  const Index size = problem.a().element_bytes();
  const bool may_be_mn_major = kernel == NativeKernel::kWgmma ? size == 2 : size > 1;
  // An expert's first row can lie anywhere in a chunk.
  const bool so_may_a = may_be_mn_major && problem.experts == 1 && kernel != NativeKernel::kGemv;
  return {as_read(problem.a(), kernel, so_may_a), as_read(problem.b(), kernel, may_be_mn_major)};
}

}  // namespace gemmflops::gpu
