#pragma once

#include "measure/check/referee.hpp"
#include "measure/outcome.hpp"

namespace gemmflops {

/// One kernel's way through one case: start, then sample until done, then finish.
class Trial {
 public:
  Trial(const Runner& runner, Outcome& outcome) : runner_(runner), outcome_(outcome) {}

  /// Takes one of the steps below. What goes wrong costs only this trial, as long as the device
  /// survives it.
  void attempt(void (Trial::*step)());

  /// Prepares the kernel, checks one launch and records the batch to be timed.
  void start();
  /// Takes one sample or, with --sustain, the whole of the load.
  void sample();
  /// Checks the timed batch on new inputs.
  void finish();

  [[nodiscard]] bool wants_sample() const { return sampler_ && !outcome_.reading; }

 private:
  void record_timed_batch(std::optional<double> slow_seconds);
  void fail(const char* status, std::string reason);

  Runner runner_;
  Referee referee_{runner_};
  Outcome& outcome_;
  std::vector<Launcher> candidates_;
  Recording timed_;
  std::optional<Sampler> sampler_;
};

}  // namespace gemmflops
