// The cases that `--shapes` reads, before the flags are laid over them.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.hpp"

namespace gemmflops {

struct ListedCase {
  /// It has no method yet.
  Case job;
  /// The fields of the axes that it has a value for. The others take their defaults.
  std::vector<std::string_view> given;
  /// In an 8-bit type it is nt, as a framework keeps transposed copies for that.
  bool nt_in_8_bits = false;

  [[nodiscard]] bool gives(std::string_view field) const {
    return std::ranges::count(given, field) > 0;
  }
};

struct ShapeList {
  std::vector<ListedCase> cases;
  std::vector<std::string> notices;
  /// Of what was left out.
  std::vector<std::string> warnings;
};

inline constexpr const char* kNeitherTableNorLog =
    "it has neither a header with the columns m, n and k in its first 100 lines, nor a product "
    "logged with CUBLASLT_LOG_LEVEL=2";

bool has_shape_header(std::string_view text);

// These throw BadInput with the line and the cause.

/// By whichever reader knows the file's beginning.
ShapeList read_shape_file(const std::string& name);

/// CSV or TSV with a header.
ShapeList read_shape_table(std::string_view text);

/// What cuBLASLt writes at CUBLASLT_LOG_LEVEL=2 or above. `next_chunk` is empty at the end.
ShapeList read_cublas_log(const std::function<std::string_view()>& next_chunk);

}  // namespace gemmflops
