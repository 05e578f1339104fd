#pragma once

#include <cuda_runtime.h>

#include "device/cuda/runtime.hpp"
#include "device/device_info.hpp"

namespace gemmflops::gpu {

struct LaunchShape {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned shared_bytes = 0;
  /// Programmatic dependent launch (PDL): the kernel sets itself up while the one before it ends.
  /// It must then call ptx::wait_for_previous_kernel, so its work still starts in stream order.
  bool pdl = false;
  /// 0 for no clusters.
  unsigned cluster_blocks = 0;
};

/// Grids stop at 65535 in y and z, so kernels number their blocks along x alone.
inline unsigned flat_grid(Index blocks) {
  if (blocks > kMaxExtent) throw Unsupported("the case needs more blocks than a grid holds");
  return static_cast<unsigned>(blocks);
}

/// Code that was compiled for less has no wait in it, and would race.
inline bool has_pdl(const DeviceInfo& gpu) { return gpu.usable_capability() >= 90; }

inline cudaLaunchAttribute cluster_attribute(const LaunchShape& shape) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {shape.cluster_blocks, 1, 1};
  return attribute;
}

/// Call while preparing. On a newer card this compiles the kernel, which is no part of a launch.
template <class Kernel>
void load_kernel(Kernel kernel, unsigned shared_bytes = 0) {
  CHECK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(shared_bytes)));
}

/// How many clusters of a loaded kernel the card holds at once.
template <class Kernel>
unsigned resident_clusters(Kernel kernel, const LaunchShape& shape) {
  cudaLaunchAttribute cluster = cluster_attribute(shape);
  const cudaLaunchConfig_t config{
      dim3(shape.blocks), dim3(shape.threads), shape.shared_bytes, nullptr, &cluster, 1};
  int count = 0;
  CHECK_CUDA(cudaOccupancyMaxActiveClusters(&count, kernel, &config));
  return static_cast<unsigned>(count);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const LaunchShape& shape, void* stream,
            const Arguments&... arguments) {
  cudaLaunchAttribute attributes[2] = {{}, cluster_attribute(shape)};
  attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(shape.blocks),
                                  dim3(shape.threads),
                                  shape.shared_bytes,
                                  static_cast<cudaStream_t>(stream),
                                  attributes + (shape.pdl ? 0 : 1),
                                  (shape.pdl ? 1U : 0U) + (shape.cluster_blocks > 0 ? 1U : 0U)};
  CHECK_CUDA(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace gemmflops::gpu
