#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/row.hpp"
#include "plugin/digest.hpp"

namespace gemmflops {

struct Library {
  std::string path;
  /// Those of --plugin-flag that it was compiled with.
  Text flags = {};
  /// Not of a compiled library itself, which holds the names of temporary files.
  Digest digest = {};
};

/// Compiles plugins into a temporary folder, which goes with this object. What a compiler prints
/// goes to standard error as it is. Failures throw BadInput.
class PluginBuild {
 public:
  explicit PluginBuild(std::vector<std::string> flags);
  PluginBuild(const PluginBuild&) = delete;
  PluginBuild& operator=(const PluginBuild&) = delete;
  ~PluginBuild();

  Library compile_cpp(const std::string& source);

  /// For these compute capabilities, or with none for nvcc's default.
  Library compile_cuda(const std::string& source, const std::set<int>& capabilities);

 private:
  std::filesystem::path new_workplace();
  [[nodiscard]] Library finish(const std::string& source, std::vector<std::string> command,
                               const std::vector<std::string>& targets,
                               const std::filesystem::path& workplace) const;

  std::vector<std::string> flags_;
  std::filesystem::path folder_;
  int built_ = 0;
};

}  // namespace gemmflops
