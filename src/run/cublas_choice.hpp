#pragma once

#include <string>

namespace gemmflops {

struct CublasChoice {
  std::string file;
  /// As rows will have it in `blas`.
  std::string version;
};

/// Makes the workers load the cuBLASLt of `--cublas`, once a child has tried it. Throws BadInput.
CublasChoice choose_cublas(const std::string& path);

}  // namespace gemmflops
