#include "device/cpu/system.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line that begins with `key`.
std::string value_after(const fs::path& file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
  }
  return {};
}

/// Empty for a missing file and for "no limit", which is written as `max` or -1.
std::optional<Index> number_in(const fs::path& file, std::string_view key = "",
                               std::size_t position = 0) {
  const std::string value = value_after(file, key);
  const std::vector<std::string_view> words = split(value, ' ');
  const auto number = position < words.size() ? to_number<Index>(words[position]) : std::nullopt;
  return number >= 0 ? number : std::nullopt;
}

/// The folders of this process's control group and of all its ancestors, in versions 1 and 2.
std::vector<fs::path> control_groups(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string_view> parts = split(line, ':');
    if (parts.size() < 3) continue;
    if (!parts[1].empty() && std::ranges::count(split(parts[1], ','), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / parts[1]);
    for (const fs::path& step : fs::path(parts[2]).relative_path()) {
      folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

}  // namespace

Index available_memory_bytes(const fs::path& root) {
  const std::optional<Index> kibibytes = number_in(root / "proc/meminfo", "MemAvailable:");
  Index available = kibibytes ? *kibibytes * 1024 : sysconf(_SC_AVPHYS_PAGES) * getpagesize();
  for (const fs::path& group : control_groups(root, "memory")) {
    const auto apply = [&](const char* limit_file, const char* usage_file, const char* cache_key) {
      const std::optional<Index> limit = number_in(group / limit_file);
      if (!limit) return;
      const Index held = number_in(group / usage_file).value_or(0) -
                         number_in(group / "memory.stat", cache_key).value_or(0);
      available = std::min(available, *limit - std::clamp<Index>(held, 0, *limit));
    };
    apply("memory.max", "memory.current", "inactive_file ");
    apply("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ");
  }
  return available;
}

std::optional<int> cpu_quota(const fs::path& root) {
  std::optional<int> least;
  const auto apply = [&](std::optional<Index> quota, std::optional<Index> period) {
    if (!quota || !period || *period == 0) return;
    const int cores = static_cast<int>(std::max<Index>(1, ceil_div(*quota, *period)));
    least = std::min(cores, least.value_or(cores));
  };
  for (const fs::path& group : control_groups(root, "cpu")) {
    apply(number_in(group / "cpu.max"), number_in(group / "cpu.max", "", 1));
    apply(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  return least;
}

std::string cpu_name() {
  const std::string line = value_after("/proc/cpuinfo", "model name");
  return line.empty() ? "CPU" : std::string(trim(line.substr(1)));
}

// Only x86 has a line of flags, and its matrix units are AMX.
bool may_have_matrix_unit() {
  const std::string flags = value_after("/proc/cpuinfo", "flags");
  return flags.empty() || flags.find("amx") != std::string::npos;
}

}  // namespace gemmflops
