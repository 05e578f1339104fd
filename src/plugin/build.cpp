#include "plugin/build.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/embedded.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/posix.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const char* if_unset) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? if_unset : value;
}

/// NVIDIA's installers leave nvcc off the PATH.
std::string find_nvcc() {
  const std::string folders =
      variable("PATH", "") + ':' + variable("CUDA_HOME", "/usr/local/cuda") + "/bin";
  for (const std::string_view folder : split(folders, ':')) {
    const fs::path nvcc = fs::path(folder) / "nvcc";
    if (!folder.empty() && access(nvcc.c_str(), X_OK) == 0)
      return variable("CUDACXX", nvcc.c_str());
  }
  return variable("CUDACXX", "nvcc");
}

void write_file(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw std::runtime_error("can't write " + path.string());
  }
}

void run_compiler(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t pid = 0;
  const int failure =
      posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw BadInput(fmt::format(
        "can't start {}: {}; install it, name a compiler in CUDACXX or CXX, or give a built .so",
        command[0], std::strerror(failure)));
  }
  int status = 0;
  check_posix(waitpid(pid, &status, 0), "can't wait for the compiler");
  if (status != 0) throw BadInput("it doesn't compile; the compiler's words are above");
}

}  // namespace

PluginBuild::PluginBuild(std::vector<std::string> flags) : flags_(std::move(flags)) {}

PluginBuild::~PluginBuild() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

fs::path PluginBuild::new_workplace() {
  if (folder_.empty()) {
    std::string name = fs::absolute(fs::temp_directory_path()) / "gemmflops-XXXXXX";
    check_posix(mkdtemp(name.data()) == nullptr ? -1 : 0, "can't make the folder " + name);
    folder_ = name;
    write_file(folder_ / "gemmflops_plugin.h", plugin_headers()[0].text);
  }
  fs::path workplace = folder_ / std::to_string(++built_);
  fs::create_directory(workplace);
  return workplace;
}

std::string PluginBuild::finish(std::vector<std::string> command, const fs::path& workplace) const {
  const std::string library = workplace / "plugin.so";
  command.insert(command.end(), {"-O3", "-shared", "-I", folder_, "-o", library});
  command.insert(command.end(), flags_.begin(), flags_.end());
  run_compiler(std::move(command));
  return library;
}

std::string PluginBuild::compile_cpp(const std::string& source) {
  // A name that starts with - or @ would be taken for an option.
  const std::string path =
      source.starts_with('-') || source.starts_with('@') ? "./" + source : source;
  return finish(
      {variable("CXX", "c++"), "-std=c++20", "-march=native", "-fopenmp", "-fPIC", "-g", path},
      new_workplace());
}

// nvcc passes file names through a shell, so it gets a copy under a plain name. The #line keeps the
// real one in its messages, and a link to the folder keeps the file's own includes working.
std::string PluginBuild::compile_cuda(const std::string& source,
                                      const std::set<int>& capabilities) {
  const fs::path workplace = new_workplace();
  const std::string quoted = replace_all(replace_all(one_line(source), "\\", "\\\\"), "\"", "\\\"");
  write_file(workplace / "plugin.cu", fmt::format("#line 1 \"{}\"\n{}", quoted,
                                                  InputFile(source).rest(std::size_t{1} << 30)));
  fs::create_directory_symlink(fs::absolute(source).parent_path(), workplace / "source");

  std::vector<std::string> command{find_nvcc(), "-std=c++20",         "-Xcompiler=-fPIC",
                                   "-I",        workplace / "source", workplace / "plugin.cu"};
  for (const int capability : capabilities) {
    // From Hopper on, the `a` opens the card's own instructions, such as wgmma.
    command.push_back(fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", capability,
                                  capability >= 90 ? "a" : ""));
  }
  return finish(std::move(command), workplace);
}

}  // namespace gemmflops
