#include "results/locked_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>
#include <utility>

namespace gemmflops {

LockedFile::LockedFile(std::filesystem::path path, const std::string& failure)
    : path_(std::move(path)) {
  constexpr mode_t kMode = 0666;
  struct stat held{};
  struct stat named{};
  // The holder that we waited for may have removed or renamed the file, and a lock on that is none.
  do {
    file_ = FileDescriptor(check_posix(
        open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kMode), failure));
    locked_ = flock(file_.get(), LOCK_EX) == 0;
    if (!locked_ && errno == EINTR) check_posix(-1, failure);
  } while (locked_ && (fstat(file_.get(), &held) == -1 || stat(path_.c_str(), &named) == -1 ||
                       held.st_ino != named.st_ino));
}

LockedFile::~LockedFile() {
  if (!kept_) unlink(path_.c_str());
}

bool LockedFile::is_held(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return flock(file.get(), LOCK_SH | LOCK_NB) == -1 && errno == EWOULDBLOCK;
}

void LockedFile::rename_to(const std::filesystem::path& target, const std::string& failure) {
  check_posix(std::rename(path_.c_str(), target.c_str()), failure);
  kept_ = true;
}

}  // namespace gemmflops
