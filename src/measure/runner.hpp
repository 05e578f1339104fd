#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "measure/workload.hpp"

namespace gemmflops {

/// Told, before each step, whose work it is and how long it may take before it counts as hung.
/// The name is empty for work that is no kernel's.
using Announce = std::function<void(const std::string& kernel, double seconds)>;

/// Filling and checking have no limit of the user's, but a dead card must not stall a run for ever.
inline constexpr double kOwnWorkSeconds = 600;

/// A launch this long is a sample by itself, and needs no warming up.
inline constexpr double kSlowLaunchSeconds = 0.01;

/// Launches of one launcher, ready to run.
struct Recording {
  std::unique_ptr<Batch> batch;
  std::vector<Operands> operands;

  [[nodiscard]] int launches() const { return static_cast<int>(operands.size()); }
};

/// The time that other work took from the device, of the time in which it was watched.
class LostTime {
 public:
  void add(double share, double seconds) {
    lost_ += share * seconds;
    watched_ += seconds;
  }
  [[nodiscard]] double share() const { return watched_ > 0 ? lost_ / watched_ : 0; }

 private:
  double lost_ = 0;
  double watched_ = 0;
};

/// Runs one kernel on one case: each step under a deadline, and its time counted.
struct Runner {
  const Kernel& kernel;
  const Case& job;
  Workload& workload;
  const Announce& announce;
  /// Of one launch; 0 without a forecast.
  double expected_seconds = 0;
  double spent_seconds = 0;
  LostTime lost{};

  [[nodiscard]] Device& device() const { return workload.device(); }
  [[nodiscard]] bool on_gpu() const { return kernel.device == DeviceKind::kGpu; }

  [[nodiscard]] std::vector<Launcher> prepare(const Problem& problem) const;
  /// For a kernel that is JustInTime: makes the launch in which it compiles.
  void let_compile(const Problem& problem, const Launch& launch, const Operands& operands) const;
  Recording record(const Launch& launch, int launches, Replay replay = Replay::kRecorded);
  Recording record(const Launch& launch, std::vector<Operands> operands, Replay replay);
  [[nodiscard]] int launches_per_sample(double launch_seconds) const;

  /// Repeats follow the run before them without a flush of the cache.
  Timing run(Batch& batch, std::optional<int> repeats = std::nullopt);
  Timing run_and_rest(Batch& batch);
  /// Calls `work`, and counts the time lost meanwhile.
  void watch(const std::function<void()>& work);

  void announce_own_work() const { announce(kernel.name, kOwnWorkSeconds); }

 private:
  void announce_launch() const;
  [[nodiscard]] double seconds_to_compile() const;
};

}  // namespace gemmflops
