#pragma once

#include <filesystem>
#include <string>

#include "util/posix.hpp"

namespace gemmflops {

/// A file that this process alone may write, remove or rename. The lock ends with the process,
/// however that ends. Failures throw std::system_error, with `failure` before the cause.
class LockedFile {
 public:
  /// Makes the file if need be, and waits for whoever holds it.
  LockedFile(std::filesystem::path path, const std::string& failure);
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  /// Removes the file, unless it was kept or renamed.
  ~LockedFile();

  static bool is_held(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes go to the end.
  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// False on a file system without locks, as some clusters have.
  [[nodiscard]] bool is_locked() const { return locked_; }

  void keep(bool kept) { kept_ = kept; }
  void rename_to(const std::filesystem::path& target, const std::string& failure);

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
  bool locked_ = false;
  bool kept_ = false;
};

}  // namespace gemmflops
