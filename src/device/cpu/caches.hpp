#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace gemmflops {

struct CpuCache {
  int level;
  Index bytes;
  /// The logical CPUs that share one, and those of the whole machine.
  int sharers;
  int cpus;

  /// The copies of it that these threads have between them. Linux spreads threads out.
  [[nodiscard]] int copies_for(int threads) const;
};

/// The first CPU's, from the smallest up. `root` is where sys/ is found.
std::vector<CpuCache> read_data_caches(const std::filesystem::path& root);

/// This machine's. Empty where the system doesn't say.
std::span<const CpuCache> data_caches();

/// Of the last level. Empty where the system doesn't say.
std::optional<Index> reported_cache_bytes();

/// A cautious guess where the caches are unknown.
Index level2_bytes_per_thread(int threads, std::span<const CpuCache> caches);

/// "L2" if that is the smallest level at which the threads have this much; at worst "memory".
std::optional<std::string> level_that_holds(double bytes, int threads,
                                            std::span<const CpuCache> caches);

}  // namespace gemmflops
