#include "plugin/build.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "core/embedded.hpp"
#include "core/version.hpp"
#include "device/cpu/system.hpp"
#include "plugin/cache.hpp"
#include "plugin/ingredients.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* kWayOut =
    "install it, name a compiler in CUDACXX or CXX, or give a built .so";

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// NVIDIA's installers leave nvcc off the PATH.
std::string find_nvcc() {
  const std::string folders =
      variable("PATH", "") + ':' + variable("CUDA_HOME", "/usr/local/cuda") + "/bin";
  for (const std::string_view folder : split(folders, ':')) {
    const fs::path nvcc = fs::path(folder) / "nvcc";
    if (!folder.empty() && access(nvcc.c_str(), X_OK) == 0) return variable("CUDACXX", nvcc);
  }
  return variable("CUDACXX", "nvcc");
}

struct Compiler {
  /// With the source.
  Words command;
  Words targets;
  /// Prints what tells this compiler, on this machine, from another.
  Words identify;
};

Compiler cpp_compiler(const Source& source) {
  const std::string& file = source.file;
  const Words compiler{variable("CXX", "c++"), "-std=c++20", "-march=native"};
  // A name that starts with - or @ would be taken for an option.
  return {compiler + Words{"-fopenmp", "-fPIC", "-g",
                           file.starts_with('-') || file.starts_with('@') ? "./" + file : file},
          {},
          compiler + Words{"-E", "-dM", "-x", "c++", "/dev/null"}};
}

// nvcc passes file names through a shell, so it gets a copy under a plain name. The #line keeps the
// real one in its messages, and a link to the folder keeps the file's own includes working.
Compiler cuda_compiler(const Source& source, const fs::path& folder) {
  const std::string quoted =
      replace_all(replace_all(one_line(source.file), "\\", "\\\\"), "\"", "\\\"");
  write_text(folder / "plugin.cu", fmt::format("#line 1 \"{}\"\n{}", quoted,
                                               InputFile(source.file).rest(std::size_t{1} << 30)));
  fs::create_directory_symlink(fs::absolute(source.file).parent_path(), folder / "source");
  const std::string nvcc = find_nvcc();
  Compiler compiler{
      {nvcc, "-std=c++20", "-Xcompiler=-fPIC", "-I", folder / "source", folder / "plugin.cu"},
      {},
      {nvcc, "--version"}};
  for (const int capability : source.capabilities) {
    // From Hopper on, the `a` opens the card's own instructions, such as wgmma.
    compiler.targets.push_back(fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}",
                                           capability, capability >= 90 ? "a" : ""));
  }
  return compiler;
}

std::string first_error(const std::string& log) {
  const std::vector<std::string_view> lines = split(log, '\n');
  const auto error = std::ranges::find_if(lines, [](std::string_view line) {
    return line.find("error") != line.npos && line.find(':') != line.npos;
  });
  return "it doesn't compile: " + one_line(error == lines.end() ? lines.at(0) : *error);
}

/// The source's own value would win, and rows with different names would be the same kernel.
Text overridden(const Combination& combination, const std::string& log) {
  for (const Define& define : combination) {
    // GCC's words, and clang's.
    if (log.find('"' + define.name + "\" redefined") == log.npos &&
        log.find('\'' + define.name + "' redefined") == log.npos &&
        log.find('\'' + define.name + "' macro redefined") == log.npos)
      continue;
    return fmt::format("it sets {0} itself; put that #define under #ifndef {0}", define.name);
  }
  return std::nullopt;
}

class Builder {
 public:
  Builder(const Source& source, const fs::path& folder, bool cached)
      : source_(source),
        folder_(folder),
        compiler_(source.is_cuda ? cuda_compiler(source, folder) : cpp_compiler(source)) {
    write_text(folder / "gemmflops_plugin.h", plugin_headers()[0].text);
    if (!cached || !run_tool(compiler_.identify, folder / "identity", "/dev/null", kWayOut)) return;
    identity_ = text_of(folder / "identity") + kVersion + fs::absolute(source.file).string();
    if (source.is_cuda) *identity_ += text_of(folder / "plugin.cu");
    for (const std::string& target : compiler_.targets) *identity_ += '\n' + target;
    for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "LIBRARY_PATH"})
      *identity_ += '\n' + variable(name, "");
  }

  [[nodiscard]] Library build(const Combination& combination, const fs::path& own) const {
    const Words command =
        compiler_.command + Words{"-O3", "-I", folder_} + flags_for(combination, own);
    Library library{own / "plugin.so"};
    // nvcc lists the includes of one architecture only.
    const Words target = compiler_.targets.empty() ? Words{} : Words{compiler_.targets[0]};
    const bool ran = run_tool(command + Words{"-M"} + target + source_.flags, own / "includes",
                              "/dev/null", kWayOut);
    Words includes = names_in_rules(text_of(own / "includes"));
    const bool listed = ran && includes.size() > 1;
    std::erase(includes, folder_ / "plugin.cu");
    library.digest = digest_of(includes);
    library.sources = Words{source_.file} + includes;
    std::erase(library.sources, own / "defines.h");

    Digest key = library.digest;
    key.add_text(identity_.value_or(""));
    if (listed && identity_ && copy_from_cache(key.text(), library.path)) return library;
    const bool built =
        run_tool(command + Words{"-shared", "-o", library.path} + compiler_.targets + source_.flags,
                 own / "log", own / "log", kWayOut);
    library.log = text_of(own / "log");
    library.failure = built ? overridden(combination, library.log) : first_error(library.log);
    // A file that was saved meanwhile may or may not be in it.
    if (listed && identity_ && !library.failure &&
        digest_of(includes).text() == library.digest.text())
      copy_to_cache(key.text(), library.path);
    // Better to measure again than to miss a change in a header.
    if (!listed) library.digest.add_file(library.path);
    return library;
  }

 private:
  /// The macros go in a header, out of the way of nvcc's shell.
  [[nodiscard]] Words flags_for(const Combination& combination, const fs::path& own) const {
    if (combination.empty()) return {};
    std::string header;
    for (const auto& [name, value] : combination)
      header += fmt::format("#define {} {}\n", name, value);
    write_text(own / "defines.h", header);
    // Otherwise all the builds share the first one's inline variables and templates' statics.
    return {"-include", own / "defines.h",
            source_.is_cuda ? "-Xcompiler=-fvisibility=hidden" : "-fvisibility=hidden"};
  }

  [[nodiscard]] Digest digest_of(const Words& includes) const {
    Digest digest;
    for (const std::string& flag : source_.flags) digest.add_text(flag);
    for (const std::string& file : Words{source_.file} + linked_files(source_.flags) + includes)
      digest.add_file(file);
    return digest;
  }

  const Source& source_;
  fs::path folder_;
  Compiler compiler_;
  /// All else that a cached build must have in common with this one. Empty for no cache.
  Text identity_;
};

std::size_t usable_cores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<std::size_t>(std::min(cores, cpu_quota().value_or(cores)));
}

}  // namespace

std::vector<Library> compile(const Source& source, const std::vector<Combination>& combinations,
                             Scratch& scratch) {
  const Builder builder(source, scratch.new_folder(), !combinations.at(0).empty());
  std::vector<fs::path> folders(combinations.size());
  std::ranges::generate(folders, [&] { return scratch.new_folder(); });
  std::vector<Library> libraries(combinations.size());
  std::atomic<std::size_t> next = 0;
  const auto build_some = [&] {
    for (std::size_t i = next++; i < libraries.size(); i = next++)
      libraries[i] = builder.build(combinations[i], folders[i]);
  };
  // These threads are gone before any worker is forked.
  std::vector<std::future<void>> threads(std::min(usable_cores(), combinations.size()));
  std::ranges::generate(threads, [&] { return std::async(std::launch::async, build_some); });
  for (std::future<void>& thread : threads) thread.get();
  return libraries;
}

}  // namespace gemmflops
