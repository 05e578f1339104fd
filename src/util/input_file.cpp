#include "util/input_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {

void InputFile::Close::operator()(std::FILE* file) const {
  if (file != stdin) static_cast<void>(std::fclose(file));
}

InputFile::InputFile(const std::string& name)
    : file_(name == "-" ? stdin : std::fopen(name.c_str(), "rbe")) {
  if (!file_) throw BadInput(std::strerror(errno));
  advance();
  if (chunk_.find('\0') != std::string::npos) throw BadInput(kNotUtf8);
  chunk_ = std::string(without_byte_order_mark(chunk_));
}

void InputFile::advance() {
  chunk_.resize(kChunkBytes);
  chunk_.resize(std::fread(chunk_.data(), 1, kChunkBytes, file_.get()));
  if (std::ferror(file_.get()) != 0) throw BadInput(std::strerror(errno));
}

std::string_view InputFile::take_chunk() {
  if (std::exchange(taken_, true)) advance();
  return chunk_;
}

std::string InputFile::rest(std::size_t most_bytes) {
  struct stat status{};
  const auto size =
      fstat(fileno(file_.get()), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  std::string text;
  if (size <= most_bytes) text.reserve(size);
  while (!take_chunk().empty()) {
    if (size > most_bytes || text.size() + chunk_.size() > most_bytes) {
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
