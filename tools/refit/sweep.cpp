// time_tilings SHAPES.csv > TIMINGS.csv: times the likelier tilings of each shape on GPU 0. It is
// a hundred times quicker than rows, as it takes one short sample and checks no result.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/routing.hpp"
#include "device/open.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "measure/rotation.hpp"
#include "tools/refit/timings.hpp"
#include "util/errors.hpp"

namespace gemmflops::refit {
namespace {

constexpr Index kPoolBytes = Index{6} << 30;
constexpr Index kScalesBytes = Index{256} << 20;
constexpr double kSampleMicroseconds = 600;
/// Recording them takes longer than running them.
constexpr double kMostSweepLaunches = 100;
constexpr double kShapeMicroseconds = 60e3;
constexpr double kLongestMicroseconds = 4e3;

/// All shapes take their matrices from the same memory.
class Stopwatch {
 public:
  explicit Stopwatch(Device& device) : device_(device) {
    device.fill({scales_.get(), Scalar::kF32, kScalesBytes / 4, 0, 1, Fill::kPositive});
  }

  void set_up(const Problem& problem, double expected_microseconds) {
    problem_ = problem;
    if (const Scalar scalar = problem.a().scalar; scalar != filled_)
      device_.fill({inputs_.get(), filled_.emplace(scalar), kPoolBytes / size_of(scalar), 0, 1});
    route_rows();
    const auto size = [](const MatrixDesc& matrix) {
      return round_up(static_cast<Index>(matrix.bytes()), kAlignment);
    };
    const Index inputs = size(problem.a()) + size(problem.b());
    const auto* scales = reinterpret_cast<const float*>(scales_.get());
    const bool scaled = problem.scale != Scale::kNone;
    // A row's copies, so that L2 holds and writes back as much as it does there.
    const Rotation rotation =
        plan_rotation({.problem = problem, .method = std::make_shared<Method>()},
                      device_.info().cache_bytes, kPoolBytes - problem.total_bytes(), std::nullopt);
    const auto count =
        static_cast<int>(std::ceil(std::min({kSampleMicroseconds / expected_microseconds,
                                             kMostSweepLaunches, real(rotation.most_launches)})));
    launches_.clear();
    for (int i = 0; i < count; ++i) {
      const std::byte* a = inputs_.get() + rotation.input_of(i) * inputs;
      launches_.push_back({.a = a,
                           .b = a + size(problem.a()),
                           .c = outputs_.get() + rotation.output_of(i, count) * size(problem.c()),
                           .a_scales = scaled ? scales : nullptr,
                           .b_scales = scaled ? scales : nullptr,
                           .expert_offsets = reinterpret_cast<std::int32_t*>(offsets_.get())});
    }
  }

  double microseconds(const Launcher& launcher) {
    const auto batch = device_.batch(problem_, launcher.launch, launches_, Replay::kRecorded);
    const double seconds = std::min(batch->run(true).seconds, batch->run(true).seconds);
    device_.rest(seconds);
    return 1e6 * seconds / real(std::ssize(launches_));
  }

 private:
  void route_rows() {
    const std::vector<std::int32_t> offsets = expert_offsets(problem_);
    offsets_ = device_.allocate(4 * std::ssize(offsets));
    device_.write_bytes(offsets_.get(), {reinterpret_cast<const std::uint8_t*>(offsets.data()),
                                         4 * offsets.size()});
  }

  Device& device_;
  Buffer inputs_ = device_.allocate(kPoolBytes);
  Buffer outputs_ = device_.allocate(kPoolBytes);
  Buffer scales_ = device_.allocate(kScalesBytes);
  Buffer offsets_;
  std::optional<Scalar> filled_;
  Problem problem_;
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
  Stopwatch stopwatch(*device);
  std::mt19937 random(1);
  fmt::print("{}\n", kTimingsHeader);
  for (TimedShape shape : read_timings(file)) {
    const Problem& problem = shape.problem;
    if (problem.total_bytes() > kPoolBytes) continue;
    for (const DeviceInfo& card : views_of(device->info(), problem)) {
      const gpu::Tiling first =
          gpu::first_choice(gpu::native_tilings(problem, card), problem, card);
      const double expected =
          gpu::estimate_cycles(problem, first, card) / card.max_clock_mhz.value_or(1);
      if (expected > kLongestMicroseconds) continue;
      stopwatch.set_up(problem, expected);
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
