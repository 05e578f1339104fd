#include "device/cpu/caches.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>

namespace gemmflops {
namespace {

template <class T>
T first_in(const std::filesystem::path& file) {
  T value{};
  std::ifstream(file) >> value;
  return value;
}

/// Of a mask such as "00000100,00000001".
int count_cpus(const std::string& mask) {
  int count = 0;
  for (const char digit : mask) {
    if (digit != ',') count += std::popcount(std::stoul(std::string{digit}, nullptr, 16));
  }
  return std::max(count, 1);
}

}  // namespace

int CpuCache::copies_for(int threads) const {
  return std::max(1, std::min(cpus / sharers, threads));
}

std::vector<CpuCache> read_data_caches(const std::filesystem::path& root) {
  const std::filesystem::path folder = root / "sys/devices/system/cpu";
  int cpus = 0;
  while (exists(folder / ("cpu" + std::to_string(cpus)))) ++cpus;
  std::vector<CpuCache> caches;
  for (int index = 0;; ++index) {
    const std::filesystem::path cache = folder / "cpu0/cache" / ("index" + std::to_string(index));
    const int level = first_in<int>(cache / "level");
    if (level == 0) return caches;
    const auto kibibytes = first_in<Index>(cache / "size");
    if (kibibytes == 0 || first_in<std::string>(cache / "type") == "Instruction") continue;
    caches.push_back({level, kibibytes * 1024,
                      count_cpus(first_in<std::string>(cache / "shared_cpu_map")), cpus});
  }
}

std::span<const CpuCache> data_caches() {
  static const std::vector<CpuCache> kCaches = read_data_caches("/");
  return kCaches;
}

// The C library knows them on x86 alone.
std::optional<Index> reported_cache_bytes() {
  const Index bytes = std::max({sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
                                data_caches().empty() ? 0 : data_caches().back().bytes});
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

Index level2_bytes_per_thread(int threads, std::span<const CpuCache> caches) {
  constexpr Index kLeast = Index{128} << 10;
  constexpr Index kMost = Index{2} << 20;
  const auto cache = std::ranges::find(caches, 2, &CpuCache::level);
  if (cache == caches.end()) return 2 * kLeast;
  return std::clamp(cache->bytes / ceil_div(threads, cache->copies_for(threads)), kLeast, kMost);
}

std::optional<std::string> level_that_holds(double bytes, int threads,
                                            std::span<const CpuCache> caches) {
  if (caches.empty()) return std::nullopt;
  for (const CpuCache& cache : caches) {
    if (bytes <= real(cache.bytes * cache.copies_for(threads)))
      return 'L' + std::to_string(cache.level);
  }
  return "memory";
}

}  // namespace gemmflops
