// Right results in the checked launches don't show that the timed ones did the work. A plugin is
// audited for that as well.
#pragma once

#include "measure/check/referee.hpp"

namespace gemmflops {

/// Each function throws WrongResult if it finds work skipped.
class Audit {
 public:
  Audit(Runner& runner, Referee& referee) : runner_(runner), referee_(referee) {}

  /// Takes a sample in which one element of one C has to be written anew.
  Timing take_sample(const Recording& timed);

  /// Runs the batch up to launches that are picked at random. Just before each, an input changes or
  /// an element of C is spoiled.
  void ambush_launches(const Launch& launch, const Recording& timed);

  /// Holds `seconds`, a launch's share of the batch, against single checked launches on new inputs.
  /// Throws DeviceError if they disagree and the kernel is not shown to be the cause.
  void confirm_time(const Launch& launch, const Recording& timed, double seconds);

 private:
  Runner& runner_;
  Referee& referee_;
  double comparing_seconds_ = 0;
};

}  // namespace gemmflops
