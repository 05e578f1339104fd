#include "device/cpu/scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>

#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

/// The unit of /proc/stat.
constexpr double kTickSeconds = 0.01;

/// An idle thread of OpenMP or of a BLAS spins for up to about this long, in the way of the
/// other's.
constexpr double kSpinSeconds = 0.025;

fs::directory_iterator own_threads() {
  std::error_code ignored;
  return {"/proc/self/task", ignored};
}

/// With the calling one.
int own_running_threads() {
  return static_cast<int>(std::ranges::count_if(own_threads(), [](const fs::path& thread) {
    std::string line;
    std::getline(std::ifstream(thread / "stat"), line);
    // The state follows the name, which may hold brackets itself.
    return line.substr(line.rfind(')') + 1).starts_with(" R");
  }));
}

int others_running() {
  // Ours are counted on both sides, so that one that falls asleep meanwhile is not taken for
  // another's.
  const int own = own_running_threads();
  std::array<double, 3> loads{};
  int running = 0;
  std::ifstream("/proc/loadavg") >> loads[0] >> loads[1] >> loads[2] >> running;
  return std::max(0, running - std::max(own, own_running_threads()));
}

double stolen_seconds() {
  constexpr int kStealColumn = 8;
  std::ifstream totals("/proc/stat");
  std::string name;
  totals >> name;
  double ticks = 0;
  for (int column = 1; column <= kStealColumn; ++column) totals >> ticks;
  return ticks * kTickSeconds / static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

SchedulerReading read_scheduler() {
  SchedulerReading reading;
  for (const fs::path& thread : own_threads()) {
    double ran = 0;
    double waited = 0;
    std::ifstream(thread / "schedstat") >> ran >> waited;
    reading.waited_seconds[thread.filename()] = waited / 1e9;
  }
  reading.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  reading.stolen_seconds = stolen_seconds();
  reading.others_running = others_running();
  return reading;
}

double lost_share(const SchedulerReading& before, const SchedulerReading& after, double seconds,
                  int cores) {
  double waited = 0;
  for (const auto& [thread, total] : after.waited_seconds) {
    const auto earlier = before.waited_seconds.find(thread);
    waited += std::max(0.0, total - (earlier == before.waited_seconds.end() ? 0 : earlier->second));
  }
  // Our threads also wait for each other. Then no one else is running and the wait is short, or
  // they have had all that the cores can give.
  const bool has_company = before.others_running > 0 || after.others_running > 0;
  if (!has_company && waited < kSpinSeconds * cores) waited = 0;
  const double stolen = (after.stolen_seconds - before.stolen_seconds) * cores - kTickSeconds;
  const double unused = seconds * cores - (after.cpu_seconds - before.cpu_seconds);
  // With more threads than cores, a core that is lost holds up no thread in particular.
  const double most = waited > 2 * unused ? unused / cores : unused;
  return std::clamp(std::min(waited + std::max(0.0, stolen), most) / seconds, 0.0, 1.0);
}

void await_sleeping_threads(double quiet_seconds, double most_seconds) {
  Stopwatch quiet;
  for (const Stopwatch waited; waited.seconds() < most_seconds;) {
    if (own_running_threads() > 1) {
      quiet = {};
    } else if (quiet.seconds() >= quiet_seconds) {
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace gemmflops
