#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "util/posix.hpp"

namespace gemmflops {

/// A forked child that sends lines through a pipe. It never outlives this object or this process.
class ChildProcess {
 public:
  /// Runs `body` in the child, with the pipe to write to. What the child prints goes to standard
  /// error, so that no library or kernel can spoil the results on standard output.
  explicit ChildProcess(const std::function<void(int)>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(); }

  /// Empty if no whole line came in time, or a signal came first.
  std::optional<std::string> read_line(double wait_seconds);

  /// Returns early when one of them has sent something or ended, and on a signal.
  static void wait_for_any(std::span<const ChildProcess* const> children, double seconds);

  /// True once the child has closed its pipe and every line has been read.
  [[nodiscard]] bool ended() const { return ended_; }

  /// Kills the child if it still runs, and says in words how it ended.
  std::string stop();

 private:
  pid_t pid_ = -1;
  FileDescriptor pipe_;
  std::string received_;
  bool ended_ = false;
};

/// Asks in a child what this process must not find out itself, as it would start CUDA or run a
/// user's code. Empty if the child throws, crashes or takes too long.
std::optional<std::string> ask_child(const std::function<std::string()>& question, double seconds);

}  // namespace gemmflops
