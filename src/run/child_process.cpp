#include "run/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>
#include <vector>

#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// A process that is stuck inside the driver can't be killed, and is left behind after this long.
constexpr double kMostSecondsToDie = 30;
constexpr double kSecondsToLeave = 5;

}  // namespace

ChildProcess::ChildProcess(const std::function<void(int)>& body) {
  std::array<int, 2> ends{};
  check_posix(pipe2(ends.data(), O_CLOEXEC), "can't start a worker");
  pipe_ = FileDescriptor(ends[0]);
  const FileDescriptor to_parent(ends[1]);
  const pid_t parent = getpid();
  pid_ = check_posix(fork(), "can't start a worker");
  if (pid_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) std::_Exit(1);
  // Terminals and schedulers signal the whole group. The parent decides what is to happen.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    static_cast<void>(std::signal(signal, SIG_IGN));
  }
  dup2(STDERR_FILENO, STDOUT_FILENO);
  body(to_parent.get());
  std::exit(0);  // Profilers save their data in exit handlers.
}

std::optional<std::string> ChildProcess::read_line(double wait_seconds) {
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    pollfd readable{pipe_.get(), POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(wait_seconds * 1e3)) <= 0) return std::nullopt;
    std::array<char, 1 << 14> buffer{};
    const ssize_t count = read(pipe_.get(), buffer.data(), buffer.size());
    ended_ = count == 0;
    if (count <= 0) return std::nullopt;
    received_.append(buffer.data(), static_cast<std::size_t>(count));
    end = received_.find('\n');
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

void ChildProcess::wait_for_any(std::span<const ChildProcess* const> children, double seconds) {
  std::vector<pollfd> pipes;
  for (const ChildProcess* child : children) pipes.push_back({child->pipe_.get(), POLLIN, 0});
  poll(pipes.data(), pipes.size(), static_cast<int>(seconds * 1e3));
}

std::string ChildProcess::stop() {
  const pid_t pid = std::exchange(pid_, -1);
  if (pid == -1) return {};
  // A child that is already exiting keeps its own status.
  kill(pid, SIGKILL);
  int status = 0;
  for (const Stopwatch waited; waitpid(pid, &status, WNOHANG) == 0;) {
    if (waited.seconds() > kMostSecondsToDie) return "it won't end";
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

std::optional<std::string> ask_child(const std::function<std::string()>& question, double seconds) {
  ChildProcess child([&](int to_parent) {
    try {
      write_all(to_parent, one_line(question()) + '\n', "the child's pipe");
    } catch (...) {
      std::_Exit(1);
    }
  });
  std::optional<std::string> answer = child.read_line(seconds);
  // A profiler or a sanitizer that has attached to it is to see it leave in good order.
  if (answer) child.read_line(kSecondsToLeave);
  return answer;
}

}  // namespace gemmflops
