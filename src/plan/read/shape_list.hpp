// The cases that `--shapes` reads, before the flags are laid over them.
#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.hpp"
#include "util/csv.hpp"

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
    "logged with CUBLASLT_LOG_LEVEL=2, nor any other format that docs/sweeps.md lists";

/// The fields that flags give, so that a file's own values for them don't matter.
using Overridden = std::set<std::string_view>;

/// Empty at the end.
using NextChunk = std::function<std::string_view()>;

bool is_shape_header(const Cells& cells);

// Whether a file that begins so is for one of the readers.
bool has_shape_header(std::string_view beginning);
bool has_text_table(std::string_view beginning);
bool is_bare_list(std::string_view beginning);
bool is_other_log(std::string_view beginning);
bool is_trace(std::string_view beginning);

// These throw BadInput with the line and the cause.

/// By whichever reader knows the file's beginning.
ShapeList read_shape_file(const std::string& name, const Overridden& overridden = {});

/// CSV or TSV with a header.
ShapeList read_shape_table(std::string_view text, const Overridden& overridden = {});

/// `amid_prose` passes over the lines that have no sizes.
ShapeList read_shape_table(const CsvReader& csv, bool amid_prose, const Overridden& overridden);

/// Markdown, or columns aligned by spaces.
ShapeList read_text_table(std::string_view text, const Overridden& overridden);

/// Three sizes on each line.
ShapeList read_bare_list(std::string_view text);

/// What cuBLASLt writes at CUBLASLT_LOG_LEVEL=2 or above.
ShapeList read_cublas_log(const NextChunk& next_chunk);

/// The PyTorch profiler's Chrome trace.
ShapeList read_torch_trace(const NextChunk& next_chunk);

/// Those of cuBLAS, hipBLASLt and rocBLAS, and TunableOp's lists.
ShapeList read_other_log(const NextChunk& next_chunk, const Overridden& overridden);

}  // namespace gemmflops
