#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name.

namespace gemmflops {

/// A user's file, or standard input for `-`, plain or gzipped. It is read once from start to end,
/// so a pipe works too. Failures throw BadInput with the cause; the caller adds the name.
class InputFile {
 public:
  static constexpr std::size_t kChunkBytes = std::size_t{1} << 20;

  explicit InputFile(const std::string& name);

  /// The chunk at hand, which at first is the file's beginning without a byte-order mark.
  [[nodiscard]] std::string_view chunk() const { return chunk_; }

  /// The chunk at hand the first time, and then each next one. Empty at the end.
  std::string_view take_chunk();

  /// The chunk at hand and all that follows it.
  std::string rest(std::size_t most_bytes);

 private:
  struct Close {
    void operator()(gzFile_s* file) const;
  };
  void advance();

  std::unique_ptr<gzFile_s, Close> file_;
  /// On the disk; 0 for a pipe.
  std::size_t bytes_ = 0;
  std::string chunk_;
  bool taken_ = false;
};

/// Throws BadInput, with the line, if the one where a parser stopped after `bytes` is not UTF-8.
void require_utf8_line(std::string_view text, std::size_t bytes);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace gemmflops
