#include "plugin/digest.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace gemmflops {

void Digest::add_bytes(std::string_view bytes) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  for (const char byte : bytes) hash_ = (hash_ ^ static_cast<unsigned char>(byte)) * kPrime;
}

void Digest::add_text(std::string_view text) { add_bytes(fmt::format("{}:{}", text.size(), text)); }

void Digest::add_file(const std::string& name, std::size_t most_bytes) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(name, ignored)) return;
  std::ifstream file(name, std::ios::binary);
  Digest own;
  std::array<char, 1 << 16> chunk{};
  for (std::size_t done = 0; file && done < most_bytes; done += chunk.size()) {
    file.read(chunk.data(), chunk.size());
    own.add_bytes({chunk.data(), static_cast<std::size_t>(file.gcount())});
  }
  if (files_.insert(own.hash_).second) add_text(own.text());
}

std::string Digest::text() const { return fmt::format("fnv-{:016x}", hash_); }

}  // namespace gemmflops
