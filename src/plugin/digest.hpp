#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <string_view>

namespace gemmflops {

/// 64-bit FNV-1a of what a plugin is made from. It tells builds apart, and is no proof against a
/// forger. Files count by what they hold, so moving or touching them changes nothing.
class Digest {
 public:
  void add_text(std::string_view text);

  /// Passes over what is not a readable file, and over a second copy of one.
  void add_file(const std::string& name,
                std::size_t most_bytes = std::numeric_limits<std::size_t>::max());

  /// It starts with letters, so that no spreadsheet takes it for a number.
  [[nodiscard]] std::string text() const;

 private:
  void add_bytes(std::string_view bytes);

  std::uint64_t hash_ = 0xcbf29ce484222325;
  std::set<std::uint64_t> files_;
};

}  // namespace gemmflops
