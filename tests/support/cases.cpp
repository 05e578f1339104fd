#include "tests/support/cases.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "results/formats.hpp"
#include "run/placement.hpp"
#include "tests/support/planted.hpp"
#include "util/json.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops::test {

Method once(std::vector<std::string> kernels) {
  Method method;
  method.kernels = std::move(kernels);
  method.once = true;
  return method;
}

Method timed(std::vector<std::string> kernels) {
  Method method;
  method.kernels = std::move(kernels);
  method.samples = 2;
  method.max_seconds = 300;
  method.peak_gflops = 1e7;
  return method;
}

Case case_of(const Problem& problem, Method method, Fill fill) {
  Case job;
  job.problem = problem;
  job.fill = fill;
  if (problem.routing_seed != 0) job.seed = problem.routing_seed;
  job.method = std::make_shared<Method>(std::move(method));
  return job;
}

const std::vector<Kernel>& all_kernels() {
  static const std::vector<Kernel> kKernels = [] {
    std::vector<Kernel> kernels = built_in_kernels();
    add_planted_cpu_kernels(kernels);
#if GEMMFLOPS_CUDA_VERSION
    add_planted_gpu_kernels(kernels);
#endif
    return kernels;
  }();
  return kKernels;
}

std::vector<Row> measure(Device& device, const Case& job, const std::vector<Kernel>& kernels) {
  // A crash or a hang leaves no row to say which case and kernel it was.
  const bool traces = std::getenv("GEMMFLOPS_TRACE_TESTS") != nullptr;
  const Stopwatch watch;
  std::string latest;
  return measure_case(job, device, kernels, {}, [&](const std::string& kernel, double) {
    if (!traces || kernel.empty() || std::exchange(latest, kernel) == kernel) return;
    fmt::print(stderr, "{}, {:.3f} s in: {}\n", case_in_words(asked_row(job, kernel)),
               watch.seconds(), kernel);
  });
}

std::string show(const Row& row) {
  Json object = Json::parse(json_line(row));
  Json brief{{"case", case_in_words(row)}};
  for (const char* name : {"kernel", "status", "reason", "notes", "variant", "rel_error"}) {
    brief[name] = object[name];
  }
  return json_text(brief);
}

::testing::AssertionResult contains(const Text& text, const std::string& part) {
  if (text && text->find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no '" << part << "' in: " << text.value_or("null");
}

::testing::AssertionResult failed_as(const Row& row, const char* status, const std::string& part) {
  const bool has_speed = row.time_ms || row.gflops || row.gbytes_per_s || row.speedup ||
                         row.peak_pct || row.peak_at_clock_pct || row.samples;
  if (row.status == status && contains(row.reason, part) && !has_speed) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << "not " << status << " for '" << part << "': " << show(row);
}

Device* open_once(DeviceKind kind) {
  if (kind == DeviceKind::kCpu) {
    static const std::unique_ptr<Device> kCpu = open_device(choose_device("cpu"));
    return kCpu.get();
  }
  static const DeviceChoice kChoice = choose_device("auto");
  static const std::unique_ptr<Device> kGpu =
      kChoice.kind == DeviceKind::kGpu && built_cuda_version() ? open_device(kChoice) : nullptr;
  return kGpu.get();
}

}  // namespace gemmflops::test
