#include "plugin/tools.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gnu/lib-names.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "util/errors.hpp"
#include "util/posix.hpp"

namespace gemmflops {

namespace fs = std::filesystem;

namespace {

/// Nsight Compute preloads a posix_spawnp of its own, to follow children, and after that has run
/// a forked worker hangs. So this takes the C library's, and hands on no preloaded library.
int spawn_unwatched(pid_t* pid, const posix_spawn_file_actions_t& actions, char** arguments) {
  static const auto kSpawn = reinterpret_cast<decltype(&posix_spawnp)>(
      dlsym(dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD), "posix_spawnp"));
  std::vector<char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);
  return kSpawn(pid, arguments[0], &actions, nullptr, arguments, variables.data());
}

}  // namespace

Scratch::~Scratch() {
  std::error_code ignored;
  if (!root_.empty()) fs::remove_all(root_, ignored);
}

fs::path Scratch::new_folder() {
  if (root_.empty()) {
    std::string name = fs::absolute(fs::temp_directory_path()) / "gemmflops-XXXXXX";
    check_posix(mkdtemp(name.data()) == nullptr ? -1 : 0, "can't make the folder " + name);
    root_ = name;
  }
  fs::path folder = root_ / std::to_string(++folders_);
  fs::create_directory(folder);
  return folder;
}

std::string variable(const char* name, const std::string& if_unset) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? if_unset : value;
}

void write_text(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw std::runtime_error("can't write " + path.string());
  }
}

std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

bool run_tool(std::vector<std::string> command, const fs::path& output, const fs::path& errors,
              std::string_view way_out) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [stream, file] : {std::pair{STDOUT_FILENO, &output}, {STDERR_FILENO, &errors}}) {
    posix_spawn_file_actions_addopen(&actions, stream, file->c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
  }
  // Standard input may hold the run's shapes.
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t pid = 0;
  const int failure = spawn_unwatched(&pid, actions, arguments.data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw BadInput(fmt::format("can't start {}: {}; {}", command[0],
                               std::generic_category().message(failure), way_out));
  }
  int status = 0;
  check_posix(waitpid(pid, &status, 0), "can't wait for " + command[0]);
  return status == 0;
}

}  // namespace gemmflops
