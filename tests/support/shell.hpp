#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/formats.hpp"
#include "results/reading.hpp"

namespace gemmflops::test {

inline std::vector<Row> read_rows(std::string_view text) { return read_results(text).whole(); }

struct Finished {
  int exit_code;
  std::string out;
  std::string err;

  /// Standard output, read as JSON.
  [[nodiscard]] std::vector<Row> rows() const { return read_rows(out); }
};

/// A temporary folder in which to run commands as a user would.
class Shell {
 public:
  Shell();
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  /// Runs bash, with `gemmflops` and `gemmflops_rig` on the PATH, `$QUICK` set to flags for a short
  /// run on the CPU, and `$FAKE_DRIVER` to a folder for LD_LIBRARY_PATH.
  [[nodiscard]] Finished run(const std::string& script) const;

  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::vector<Row> rows_in(const std::string& name) const;
  [[nodiscard]] bool exists(const std::string& name) const;
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

std::string read_file(const std::filesystem::path& path);

}  // namespace gemmflops::test
