#pragma once

#include <stdexcept>
#include <utility>

#include "measure/check/verify.hpp"
#include "measure/runner.hpp"

namespace gemmflops {

inline constexpr double kCheckSeconds = 1;
/// For a check that only weeds out. The timed batch gets the thorough one.
inline constexpr double kQuickCheckSeconds = 0.05;

/// The message says what is wrong, and where.
struct WrongResult : std::runtime_error {
  explicit WrongResult(const std::string& fault, Verdict figures = {})
      : std::runtime_error(fault), verdict(std::move(figures)) {}
  Verdict verdict;
};

/// Decides whether a kernel's results are right. Each check throws WrongResult if not, and is to
/// be called at once after the run that it checks.
class Referee {
 public:
  explicit Referee(Runner& runner) : runner_(runner) {}

  /// Also poisons C.
  void renew_inputs(const Recording& recording, Fill fill);
  /// Gives the time.
  double run_on_new_inputs(const Recording& recording, Fill fill);

  /// Compares the first launch's C and the last's for about `seconds` each.
  Verdict check(const Recording& recording, double seconds);
  /// `occasion` begins the message.
  void check_spot(const Operands& operands, const Element& spot, const std::string& occasion);

  /// If the case's fill can hide a fault, runs and checks on one that can't.
  void check_on_revealing_data(const Recording& recording);
  /// `seconds` is the time of one launch.
  void check_speed_is_possible(double seconds) const;

 private:
  Verdict judge(const void* latest_c, const std::function<Verdict()>& verify);

  Runner& runner_;
  std::uint64_t generation_ = 0;
};

}  // namespace gemmflops
