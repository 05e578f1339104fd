#include "tests/support/shell.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace gemmflops::test {

namespace fs = std::filesystem;

Shell::Shell() {
  std::string name = fs::temp_directory_path() / "gemmflops-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary folder");
  folder_ = name;
}

Shell::~Shell() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Finished Shell::run(const std::string& script) const {
  write(".script", R"(PATH="$TEST_BINARIES:$TEST_BINARIES/..:$PATH"
FAKE_DRIVER="$TEST_BINARIES/fake"
export XDG_CACHE_HOME="$TEST_FOLDER/.cache"
[ ! -e "$TEST_BINARIES/../venv" ] || export GEMMFLOPS_PYTHON="$TEST_BINARIES/../venv/bin/python"
QUICK="--device cpu --samples 2 --peak 1e6"
)" + script);
  setenv("TEST_BINARIES", fs::canonical("/proc/self/exe").parent_path().c_str(), 1);
  setenv("TEST_FOLDER", folder_.c_str(), 1);
  const int status =  // NOLINTNEXTLINE(bugprone-command-processor): a shell is what is tested in.
      std::system(R"(cd "$TEST_FOLDER" && exec bash .script >.out 2>.err </dev/null)");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

void Shell::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << text;
}

std::string Shell::read(const std::string& name) const { return read_file(folder_ / name); }

std::vector<Row> Shell::rows_in(const std::string& name) const { return read_rows(read(name)); }

bool Shell::exists(const std::string& name) const { return fs::exists(folder_ / name); }

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace gemmflops::test
