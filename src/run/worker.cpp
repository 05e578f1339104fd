#include "run/worker.hpp"

#include "results/json_rows.hpp"
#include "util/json.hpp"
#include "util/posix.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

/// Waking the parent for every sample would take a core from the kernel being timed.
constexpr double kRepeatAfterSeconds = 0.25;
/// JSON has no infinity.
constexpr double kForeverSeconds = 1e9;

void send(int to_parent, const Json& message) {
  write_all(to_parent, json_text(message) + '\n', "the worker's pipe");
}

void measure_all(const Assignment& assignment, int to_parent) {
  const std::unique_ptr<Device> device = assignment.toolbox.open(assignment.device);
  send(to_parent, {{"opened", true}});

  Json announced;
  Stopwatch since_announced;
  const Announce announce = [&](const std::string& kernel, double seconds) {
    Json message{{"kernel", kernel}, {"seconds", std::min(seconds, kForeverSeconds)}};
    if (message == announced && since_announced.seconds() < kRepeatAfterSeconds) return;
    send(to_parent, message);
    announced = std::move(message);
    since_announced = {};
  };

  Faults faults = assignment.faults;
  for (const Case& job : assignment.cases) {
    std::string rows;
    for (const Row& row :
         measure_case(job, *device, assignment.toolbox.kernels, faults, announce)) {
      rows += json_line(row);
    }
    send(to_parent, {{"rows", std::move(rows)}});
    faults.clear();
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): with the parent gone, ending is all that is left.
void work(const Assignment& assignment, int to_parent) noexcept {
  try {
    measure_all(assignment, to_parent);
  } catch (const std::exception& error) {
    send(to_parent, {{"fatal", error.what()}});
  }
}

}  // namespace gemmflops
