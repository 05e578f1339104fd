// Running the user's compiler or interpreter, and the folder in which that is done.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gemmflops {

/// A temporary folder, which is made when it is first needed and goes with this object.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// An empty folder within it.
  std::filesystem::path new_folder();

 private:
  std::filesystem::path root_;
  int folders_ = 0;
};

/// An empty variable counts as unset.
std::string variable(const char* name, const std::string& if_unset);

void write_text(const std::filesystem::path& path, std::string_view text);

/// Empty if there is no such file.
std::string text_of(const std::filesystem::path& path);

/// Whether it succeeded. Its standard output and error go to these files, which may be one. If it
/// won't start, throws BadInput with `way_out`.
bool run_tool(std::vector<std::string> command, const std::filesystem::path& output,
              const std::filesystem::path& errors, std::string_view way_out);

}  // namespace gemmflops
