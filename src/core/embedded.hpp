// Files that the build puts into the binary, so that they are there wherever it is.
#pragma once

#include <span>
#include <string_view>

namespace gemmflops {

struct EmbeddedFile {
  /// Without its folder and extension.
  std::string_view name;
  std::string_view text;
};

std::span<const EmbeddedFile> shipped_suites();
std::span<const EmbeddedFile> plugin_headers();
std::span<const EmbeddedFile> python_host();

}  // namespace gemmflops
