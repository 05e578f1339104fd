#pragma once

#include <string>
#include <string_view>

namespace gemmflops {

/// Standard output for results, and standard error for everything else.
class Console {
 public:
  /// `quiet` drops notices and progress, but not warnings or errors.
  explicit Console(bool quiet);

  /// Does nothing once the reader has gone. Throws std::system_error on any other failure.
  void result(std::string_view text);
  [[nodiscard]] bool reader_gone() const { return reader_gone_; }

  void notice(std::string_view text);
  void warning(std::string_view text);
  void error(std::string_view text);

  /// One line that the next replaces. Shown only on a terminal.
  void progress(const std::string& text);

 private:
  bool quiet_;
  bool shows_progress_;
  bool reader_gone_ = false;
  std::string progress_;
};

}  // namespace gemmflops
