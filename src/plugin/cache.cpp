#include "plugin/cache.hpp"

#include <fmt/format.h>

#include <chrono>
#include <random>

#include "plugin/tools.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kKeptFor{30};

fs::path cache_folder() {
  const fs::path caches = variable("XDG_CACHE_HOME", variable("HOME", "/nonexistent") + "/.cache");
  return caches / "gemmflops" / "builds";
}

}  // namespace

bool copy_from_cache(const std::string& key, const fs::path& library) {
  const fs::path entry = cache_folder() / key;
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  return fs::copy_file(entry, library, ignored);
}

void copy_to_cache(const std::string& key, const fs::path& library) {
  const fs::path folder = cache_folder();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  // Other runs, on other hosts too, must never see half a file.
  const fs::path draft = folder / fmt::format("{}.{}", key, std::random_device()());
  if (fs::copy_file(library, draft, ignored)) fs::rename(draft, folder / key, ignored);
  fs::remove(draft, ignored);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.last_write_time(ignored) + kKeptFor < fs::file_time_type::clock::now())
      fs::remove(entry, ignored);
  }
}

}  // namespace gemmflops
