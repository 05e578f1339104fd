#include "util/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {

void InputFile::Close::operator()(gzFile_s* file) const { gzclose(file); }

InputFile::InputFile(const std::string& name) {
  const int descriptor = name == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(name.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw BadInput(std::strerror(errno));
  if (struct stat status{}; fstat(descriptor, &status) == 0)
    bytes_ = static_cast<std::size_t>(status.st_size);
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) {
    close(descriptor);
    throw std::bad_alloc();
  }
  advance();
  if (chunk_.find('\0') != std::string::npos) throw BadInput(kNotUtf8);
  chunk_ = std::string(without_byte_order_mark(chunk_));
}

void InputFile::advance() {
  chunk_.resize(kChunkBytes);
  const int count = gzread(file_.get(), chunk_.data(), kChunkBytes);
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw BadInput(std::strerror(errno));
  if (error != Z_OK || count < 0) throw BadInput("its gzip data are cut off or damaged");
  chunk_.resize(static_cast<std::size_t>(count));
}

std::string_view InputFile::take_chunk() {
  if (std::exchange(taken_, true)) advance();
  return chunk_;
}

std::string InputFile::rest(std::size_t most_bytes) {
  std::string text;
  if (bytes_ <= most_bytes) text.reserve(bytes_);
  while (!take_chunk().empty()) {
    if (bytes_ > most_bytes || text.size() + chunk_.size() > most_bytes) {
      throw BadInput("it is larger than the limit of " +
                     bytes_in_words(static_cast<double>(most_bytes)) + "; split it");
    }
    text += chunk_;
  }
  return text;
}

void require_utf8_line(std::string_view text, std::size_t bytes) {
  const std::string_view before = text.substr(0, std::max<std::size_t>(bytes, 1) - 1);
  const std::string_view rest = text.substr(before.rfind('\n') + 1);
  if (!is_utf8(rest.substr(0, rest.find('\n'))))
    throw BadInput("line " + std::to_string(1 + std::ranges::count(before, '\n')) + ": " +
                   kSaveAsUtf8);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace gemmflops
