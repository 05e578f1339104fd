#include "run/console.hpp"

#include <iostream>

#include "util/posix.hpp"
#include "util/text.hpp"

namespace gemmflops {

Console::Console(bool quiet)
    : quiet_(quiet), shows_progress_(!quiet && isatty(STDERR_FILENO) == 1) {}

void Console::result(std::string_view text) {
  if (reader_gone_ || text.empty()) return;
  progress("");
  // A progress line would wipe out a line of results that is still open on the same terminal.
  if (!text.ends_with('\n') && isatty(STDOUT_FILENO) == 1) shows_progress_ = false;
  try {
    write_all(STDOUT_FILENO, text, "can't write to standard output");
  } catch (const std::system_error& failure) {
    reader_gone_ = true;
    if (failure.code() != std::errc::broken_pipe) throw;
  }
}

void Console::notice(std::string_view text) {
  if (!quiet_) error(text);
}

void Console::warning(std::string_view text) { error(std::string("warning: ").append(text)); }

void Console::error(std::string_view text) {
  progress("");
  std::cerr << "gemmflops: " + one_line(text) + '\n';
}

void Console::progress(const std::string& text) {
  if (!shows_progress_ || text == progress_) return;
  std::cerr << '\r' + std::string(progress_.size(), ' ') + '\r' + text;
  progress_ = text;
}

}  // namespace gemmflops
