// The user's Python, inside a worker. Its library is loaded at run time, so that neither building
// nor running gemmflops needs a Python. python/gemmflops_host/serve.py is the other side.
#pragma once

#include <cstdint>
#include <string>

#include "core/problem.hpp"

namespace gemmflops {

struct Python {
  /// It tells the library which virtual environment this is.
  std::string executable;
  std::string library;
  /// Holds the package gemmflops_host.
  std::string host_folder;
};

/// Answers are JSON, and valid until the next call.
struct PythonHost {
  const char* (*prepare)(std::int64_t launcher, const char* request);
  /// Null if all went well.
  const char* (*launch)(std::int64_t launcher, const Operands* operands, void* stream);
  void (*release)(std::int64_t launcher);
};

/// The first call starts Python, for good. Throws DeviceError.
const PythonHost& start_python(const Python& python);

/// A process gets one cuBLASLt of a major version, and PyTorch needs its own, so this comes before
/// the GPU is opened. A failure is left for the kernel's own row.
void import_pytorch(const Python& python);

}  // namespace gemmflops
