#pragma once

#include <stdexcept>

#include "measure/check/verify.hpp"
#include "measure/runner.hpp"

namespace gemmflops {

inline constexpr double kCheckSeconds = 1;
/// For a check that only weeds out. The timed batch gets the thorough one.
inline constexpr double kQuickCheckSeconds = 0.05;

/// The message says what is wrong, and where.
struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Decides whether a kernel's work is right. Each of its checks throws WrongResult if not.
class Referee {
 public:
  explicit Referee(Runner& runner) : runner_(runner) {}

  /// Poisons C, runs, and gives the time.
  double run_on_new_inputs(const Recording& recording, Fill fill);
  /// Checks what that run wrote, comparing for about `seconds`.
  void check(const Recording& recording, Fill fill, double seconds);
  void check_on_normal_data_if_zeros(const Recording& recording);
  /// All that a batch must pass which was timed at `seconds` a launch.
  void check_timed(const Launch& launch, const Recording& timed, double seconds);

  /// The latest on the case's own fill, or the one that found a fault.
  [[nodiscard]] const std::optional<Verdict>& verdict() const { return verdict_; }

 private:
  double run_on_inputs(const Recording& recording, Fill fill, std::uint64_t generation);
  void require_as_fast_on_new_inputs(const Recording& timed, double usual_seconds);
  void require_work_at_every_launch(const Launch& launch, double seconds);

  Runner& runner_;
  std::optional<Verdict> verdict_;
  std::uint64_t generation_ = 0;
};

}  // namespace gemmflops
