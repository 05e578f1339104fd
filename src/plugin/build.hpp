#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace gemmflops {

/// Compiles plugins into a temporary folder, which goes with this object. What a compiler prints
/// goes to standard error as it is. Failures throw BadInput.
class PluginBuild {
 public:
  explicit PluginBuild(std::vector<std::string> flags);
  PluginBuild(const PluginBuild&) = delete;
  PluginBuild& operator=(const PluginBuild&) = delete;
  ~PluginBuild();

  // These return the shared library.

  std::string compile_cpp(const std::string& source);

  /// For these compute capabilities, or with none for nvcc's default.
  std::string compile_cuda(const std::string& source, const std::set<int>& capabilities);

 private:
  std::filesystem::path new_workplace();
  [[nodiscard]] std::string finish(std::vector<std::string> command,
                                   const std::filesystem::path& workplace) const;

  std::vector<std::string> flags_;
  std::filesystem::path folder_;
  int built_ = 0;
};

}  // namespace gemmflops
