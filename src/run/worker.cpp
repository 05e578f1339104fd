#include "run/worker.hpp"

#include "device/remedies.hpp"
#include "measure/card_notes.hpp"
#include "measure/measure.hpp"
#include "results/formats.hpp"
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

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): with the parent gone, ending is all that is left.
void work(const Toolbox& toolbox, const Job& job, std::size_t first, Faults faults,
          int to_parent) noexcept try {
  const std::unique_ptr<Device> device = toolbox.open(job.device);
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

  for (const Case& next : std::span(job.cases).subspan(first)) {
    std::vector<Row> rows = measure_case(next, *device, toolbox.kernels, faults, announce);
    for (Row& row : rows) {
      const auto build = job.builds.find(row.kernel.value_or(""));
      if (build == job.builds.end()) continue;
      row.plugin_flags = build->second.flags;
      row.plugin_digest = build->second.digest;
      row.plugin_file = build->second.file;
    }
    send(to_parent, {{"rows", RowWriter(Format::kJsonLines).add(rows)}});
    for (const Row& row : rows) {
      if (const Text warning = low_clock_warning(row, device->info()))
        send(to_parent, {{"low_clock", *warning}});
    }
    faults.clear();
  }
} catch (const std::exception& error) {
  send(to_parent, {{"fatal", explain_failure_to_run(error.what())}});
}

}  // namespace gemmflops
