#include "plugin/build.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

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

/// Whether it succeeded. With a file for its output, it says nothing.
bool run_compiler(std::vector<std::string> command, const fs::path& output = {}) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output.empty()) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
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
  return status == 0;
}

/// The words of the Make rules that `-M` prints.
std::vector<std::string> names_in_rules(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string rules =
      replace_all(replace_all({std::istreambuf_iterator<char>(file), {}}, "\\\n", " "), "$$", "$");
  std::vector<std::string> names(1);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (rules[i] == ' ' || rules[i] == '\n') {
      names.emplace_back();
      continue;
    }
    if (rules[i] == '\\' && std::string_view(" \t#:").find(rules[i + 1]) != std::string_view::npos)
      ++i;
    names.back() += rules[i];
  }
  return names;
}

/// What flags may give the linker, of which `-M` says nothing: objects, archives and @files.
std::vector<std::string> linked_files(const std::vector<std::string>& flags) {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  std::vector<std::string> archives;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const std::string value = flag.size() > 2 || i + 1 == flags.size()
                                  ? flag.substr(std::min<std::size_t>(2, flag.size()))
                                  : flags[i + 1];
    if (flag.starts_with("-L")) folders.push_back(value);
    if (flag.starts_with("-l"))
      archives.push_back(value.starts_with(':') ? value.substr(1) : "lib" + value + ".a");
    for (const std::string_view part : split(flag, ','))
      files.emplace_back(part.substr(part.starts_with('@') ? 1 : 0));
  }
  for (const std::string& folder : folders) {
    for (const std::string& archive : archives) files.push_back(fs::path(folder) / archive);
  }
  return files;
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

Library PluginBuild::finish(const std::string& source, std::vector<std::string> command,
                            const std::vector<std::string>& targets,
                            const fs::path& workplace) const {
  Library library{workplace / "plugin.so"};
  command.insert(command.end(), {"-O3", "-I", folder_});
  const auto with = [&](std::vector<std::string> words, std::size_t most_targets) {
    words.insert(words.begin(), command.begin(), command.end());
    std::copy_n(targets.begin(), std::min(most_targets, targets.size()), std::back_inserter(words));
    words.insert(words.end(), flags_.begin(), flags_.end());
    return words;
  };
  if (!run_compiler(with({"-shared", "-o", library.path}, targets.size())))
    throw BadInput("it doesn't compile; the compiler's words are above");

  for (const std::string& flag : flags_) {
    append_item(library.flags, flag);
    library.digest.add_text(flag);
  }
  library.digest.add_file(source);
  for (const std::string& file : linked_files(flags_)) library.digest.add_file(file);
  // nvcc lists the includes of one architecture only.
  const bool listed = run_compiler(with({"-M"}, 1), workplace / "includes");
  const std::vector<std::string> includes = names_in_rules(workplace / "includes");
  for (const std::string& file : includes) {
    if (file != workplace / "plugin.cu") library.digest.add_file(file);
  }
  // Better to measure again than to miss a change in a header.
  if (!listed || includes.size() == 1) library.digest.add_file(library.path);
  return library;
}

Library PluginBuild::compile_cpp(const std::string& source) {
  // A name that starts with - or @ would be taken for an option.
  const std::string path =
      source.starts_with('-') || source.starts_with('@') ? "./" + source : source;
  return finish(
      source,
      {variable("CXX", "c++"), "-std=c++20", "-march=native", "-fopenmp", "-fPIC", "-g", path}, {},
      new_workplace());
}

// nvcc passes file names through a shell, so it gets a copy under a plain name. The #line keeps the
// real one in its messages, and a link to the folder keeps the file's own includes working.
Library PluginBuild::compile_cuda(const std::string& source, const std::set<int>& capabilities) {
  const fs::path workplace = new_workplace();
  const std::string quoted = replace_all(replace_all(one_line(source), "\\", "\\\\"), "\"", "\\\"");
  write_file(workplace / "plugin.cu", fmt::format("#line 1 \"{}\"\n{}", quoted,
                                                  InputFile(source).rest(std::size_t{1} << 30)));
  fs::create_directory_symlink(fs::absolute(source).parent_path(), workplace / "source");

  std::vector<std::string> command{find_nvcc(), "-std=c++20",         "-Xcompiler=-fPIC",
                                   "-I",        workplace / "source", workplace / "plugin.cu"};
  std::vector<std::string> targets;
  targets.reserve(capabilities.size());
  for (const int capability : capabilities) {
    // From Hopper on, the `a` opens the card's own instructions, such as wgmma.
    targets.push_back(fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", capability,
                                  capability >= 90 ? "a" : ""));
  }
  return finish(source, std::move(command), targets, workplace);
}

}  // namespace gemmflops
