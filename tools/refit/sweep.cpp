// time_tilings SHAPES.csv > TIMINGS.csv: times the likelier tilings of each shape on GPU 0. It is
// far quicker than rows, as it takes two short samples and checks no result.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "device/open.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "measure/workload.hpp"
#include "tools/refit/timings.hpp"
#include "util/errors.hpp"

namespace gemmflops::refit {
namespace {

constexpr Index kMostBytes = Index{6} << 30;
constexpr double kSampleMicroseconds = 600;
/// Recording them takes longer than running them.
constexpr double kMostSweepLaunches = 100;
constexpr double kShapeMicroseconds = 60e3;
constexpr double kLongestMicroseconds = 4e3;

/// Times launches on a row's matrices, so that L2 holds and writes back as much as it does there.
class Stopwatch {
 public:
  Stopwatch(Device& device, const Problem& problem, double expected_microseconds)
      : workload_(device, {.problem = problem, .method = std::make_shared<Method>()}) {
    const auto count = static_cast<int>(
        std::ceil(std::min({kSampleMicroseconds / expected_microseconds, kMostSweepLaunches,
                            real(workload_.most_launches())})));
    workload_.fill_inputs(Fill::kNormal, 1, count);
    launches_ = workload_.operands(count);
  }

  double microseconds(const Launcher& launcher) {
    Device& device = workload_.device();
    const auto batch =
        device.batch(workload_.problem(), launcher.launch, launches_, Replay::kRecorded);
    const double seconds = std::min(batch->run(true).seconds, batch->run(true).seconds);
    device.rest(seconds);
    return 1e6 * seconds / real(std::ssize(launches_));
  }

 private:
  Workload workload_;
  std::vector<Operands> launches_;
};

/// The rule's shortlist, then those of models with their constants shaken: a fit must also see
/// what the present constants wrongly rule out.
std::vector<gpu::Tiling> worth_timing(const Problem& problem, const DeviceInfo& card,
                                      std::size_t count, std::mt19937& random) {
  std::vector<gpu::Tiling> left = gpu::native_tilings(problem, card);
  std::vector<gpu::Tiling> chosen = gpu::shortlist(left, problem, card, count * 2 / 3);
  std::erase_if(left, [&](const auto& tiling) { return std::ranges::count(chosen, tiling) > 0; });
  std::lognormal_distribution<double> shake(0, 0.4);
  while (chosen.size() < count && !left.empty()) {
    Constants constants = constants_of({});
    for (double& constant : constants) constant *= shake(random);
    const gpu::CostModel model = model_of(constants);
    std::vector<double> cycles(left.size());
    std::ranges::transform(left, cycles.begin(), [&](const gpu::Tiling& tiling) {
      return gpu::estimate_cycles(problem, tiling, card, model);
    });
    const auto best = left.begin() + (std::ranges::min_element(cycles) - cycles.begin());
    chosen.push_back(*best);
    left.erase(best);
  }
  return chosen;
}

double time_cublas(const Problem& problem, Device& device, Stopwatch& stopwatch) {
  if (problem.experts > 1) return 0;
  if (gpu::cublas_refusal(problem, device.info())) return 0;
  double best = INFINITY;
  try {
    for (const Launcher& launcher : gpu::prepare_cublas_best(problem, device))
      best = std::min(best, stopwatch.microseconds(launcher));
  } catch (const Unsupported&) {
    return 0;
  }
  return best;
}

void sweep(const std::string& file, bool with_cublas) {
  const std::unique_ptr<Device> device = open_device({DeviceKind::kGpu, 0, std::nullopt});
  std::mt19937 random(1);
  fmt::print("{}\n", kTimingsHeader);
  for (TimedShape shape : read_timings(file)) {
    const Problem& problem = shape.problem;
    if (problem.total_bytes() > kMostBytes) continue;
    for (const DeviceInfo& card : views_of(device->info(), problem)) {
      const gpu::Tiling first =
          gpu::first_choice(gpu::native_tilings(problem, card), problem, card);
      const double expected =
          gpu::estimate_cycles(problem, first, card) / card.max_clock_mhz.value_or(1);
      if (expected > kLongestMicroseconds) continue;
      Stopwatch stopwatch(*device, problem, expected);
      shape.card = card;
      shape.tilings.clear();
      const auto count =
          static_cast<std::size_t>(std::clamp(kShapeMicroseconds / expected / 4, 6.0, 36.0));
      for (const gpu::Tiling& tiling : worth_timing(problem, card, count, random))
        shape.tilings.push_back(
            {tiling, stopwatch.microseconds(gpu::launcher_for(problem, tiling, *device))});
      shape.cublas_microseconds = with_cublas ? time_cublas(problem, *device, stopwatch) : 0;
      fmt::print("{}", timings_line(shape));
      static_cast<void>(std::fflush(stdout));
    }
  }
}

}  // namespace
}  // namespace gemmflops::refit

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  try {
    if (words.empty()) throw gemmflops::BadInput("usage: time_tilings SHAPES.csv [--cublas]");
    gemmflops::refit::sweep(words[0], words.back() == "--cublas");
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
