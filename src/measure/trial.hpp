#pragma once

#include "measure/check/audit.hpp"
#include "measure/outcome.hpp"

namespace gemmflops {

/// One kernel's way through one case: start, then sample until done or sustain, then finish. If a
/// candidate fails and the kernel has another, the trial is to be started again.
class Trial {
 public:
  enum class Stage : std::uint8_t { kStart, kSample, kSustain, kFinish, kDone };

  Trial(const Runner& runner, Outcome& outcome) : runner_(runner), outcome_(outcome) {}

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] int timed_launches() const { return timed_.launches(); }
  [[nodiscard]] double sampled_seconds() const { return sampler_.wall_seconds(); }

  /// Takes one step, if the trial is at this stage. What goes wrong costs only this trial, as long
  /// as the device survives it.
  void advance(Stage stage);

  /// Other work took this share of a stretch of time in which the trial took samples.
  void count_lost(double share, double seconds) { runner_.lost.add(share, seconds); }

 private:
  /// False if it is too slow to run.
  bool prepare();
  /// Checks one launch and records the batch to be timed.
  void start();
  void record_timed_batch(std::optional<double> slow_seconds);
  void sample();
  void run_sustained();
  /// Checks the timed batch on new inputs.
  void finish();
  void conclude();
  void fail(const char* status, std::string reason, std::optional<Verdict> verdict = std::nullopt);

  Runner runner_;
  Referee referee_{runner_};
  Audit audit_{runner_, referee_};
  Outcome& outcome_;
  Stage stage_ = Stage::kStart;

  /// Those that have not failed. The first is on trial.
  std::vector<Launcher> candidates_;
  bool ranked_ = false;
  Text notes_on_choice_;
  /// What the row says if every candidate fails.
  std::optional<Outcome> worst_failure_;

  Recording timed_;
  Sampler sampler_{{}};
};

}  // namespace gemmflops
