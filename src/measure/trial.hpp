#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/kernel.hpp"
#include "measure/outcome.hpp"
#include "measure/sampler.hpp"
#include "measure/verify.hpp"

namespace gemmflops {

/// Told, before each step, whose work it is and how long it may take before it counts as hung.
/// The name is empty for work that is no kernel's.
using Announce = std::function<void(const std::string& kernel, double seconds)>;

/// Filling and checking have no limit of the user's, but a dead card must not stall a run for ever.
inline constexpr double kOwnWorkSeconds = 600;

/// One kernel's way through one case: start, then sample until done or sustain, then finish.
class Trial {
 public:
  Trial(const Kernel& kernel, const Case& job, Workload& workload, const Announce& announce);

  /// Prepares the kernel, checks one launch and records the batch to be timed.
  void start();

  [[nodiscard]] bool wants_sample() const {
    return sampler_ && !outcome_.settled && !sampler_->done();
  }
  void sample();

  /// In place of sampling: runs the batch back to back, and checks what it writes all the while.
  void sustain();

  /// Checks the timed batch on new inputs.
  void finish();

  /// Ends the trial without a result.
  void fail(const char* status, std::string reason);

  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  std::optional<double> probe(const Problem& part);
  void choose_fastest(std::vector<Launcher>& candidates);
  std::unique_ptr<Batch> record(const Launcher& launcher, int launches);
  [[nodiscard]] int launches_per_sample(double launch_seconds) const;

  Timing run(Batch& batch);
  Timing account_for(const Timing& timing);
  Timing run_and_rest(Batch& batch);
  double run_on_new_inputs(Batch& batch, int launches, Fill fill);
  double run_on_inputs(Batch& batch, int launches, Fill fill, std::uint64_t generation);
  bool passes_check(int launches, Fill fill, double seconds);
  bool is_as_fast_on_new_inputs(double usual_seconds);
  bool works_at_every_launch();
  void fail_for_remembering(double ratio);
  void check_on_normal_data_if_zeros(Batch& batch, int launches);
  void announce_launch();
  void announce_preparing();

  const Kernel& kernel_;
  const Case& job_;
  const Method& method_;
  Workload& workload_;
  Device& device_;
  const Announce& announce_;

  Outcome outcome_;
  Launcher launcher_;
  std::unique_ptr<Batch> batch_;
  int launches_ = 1;
  std::optional<Sampler> sampler_;
  std::vector<double> clocks_mhz_;
  double forecast_seconds_ = 0;
  double spent_seconds_ = 0;
  std::uint64_t generation_ = 0;
};

}  // namespace gemmflops
