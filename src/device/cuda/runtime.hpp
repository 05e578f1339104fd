// Checked calls and owning handles for the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "util/errors.hpp"

namespace gemmflops {

inline void check_cuda(cudaError_t status, const std::string& call) {
  if (status == cudaSuccess) return;
  // The runtime remembers the error, and would lay it on the next launch that asks.
  static_cast<void>(cudaGetLastError());
  throw DeviceError(std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) +
                    " from " + call.substr(0, call.find('(')) + ")");
}

#define CHECK_CUDA(call) ::gemmflops::check_cuda((call), #call)

inline void check_launch() { check_cuda(cudaGetLastError(), "a kernel launch"); }

/// Empty on a platform that lacks it.
inline std::optional<int> cuda_attribute(cudaDeviceAttr attribute, int ordinal) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, attribute, ordinal) == cudaSuccess) return value;
  static_cast<void>(cudaGetLastError());
  return std::nullopt;
}

/// Releasing fails only after a fault that has already been reported.
template <auto kRelease>
struct Release {
  template <class T>
  void operator()(T* handle) const {
    static_cast<void>(kRelease(handle));
  }
};

template <class Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<kRelease>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using OwnedGraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Pinned host memory, which kernels can read and write through the same pointer.
template <class T>
using Mapped = std::unique_ptr<T[], Release<cudaFreeHost>>;

template <class T>
Mapped<T> allocate_mapped(std::size_t count) {
  void* memory = nullptr;
  CHECK_CUDA(cudaHostAlloc(&memory, count * sizeof(T), cudaHostAllocMapped));
  return Mapped<T>(static_cast<T*>(memory));
}

}  // namespace gemmflops
