#include "measure/check/referee.hpp"

#include <fmt/format.h>

#include <cmath>

#include "measure/check/limits.hpp"

namespace gemmflops {

void Referee::renew_inputs(const Recording& recording, Fill fill) {
  runner_.announce_own_work();
  runner_.workload.fill_inputs(fill, ++generation_, recording.launches());
  runner_.workload.poison_outputs(recording.launches());
}

double Referee::run_on_new_inputs(const Recording& recording, Fill fill) {
  renew_inputs(recording, fill);
  return runner_.run(*recording.batch).seconds;
}

Verdict Referee::check(const Recording& recording, double seconds) {
  const CheckEffort effort{runner_.job.method->verify_full ? INFINITY : seconds,
                           runner_.kernel.is_plugin ? 64 : 1,
                           [this] { runner_.announce_own_work(); }};
  return judge(recording.operands.back().c,
               [&] { return verify_batch(runner_.workload, recording.launches(), effort); });
}

void Referee::check_spot(const Operands& operands, const Element& spot,
                         const std::string& occasion) {
  judge(operands.c, [&] {
    Verdict verdict = verify_spot(runner_.workload, operands, spot);
    if (verdict.fault) verdict.fault->insert(0, occasion + ", ");
    return verdict;
  });
}

void Referee::check_on_revealing_data(const Recording& recording) {
  const Fill fill = revealing_fill(runner_.job.fill);
  if (fill == runner_.job.fill) return;
  run_on_new_inputs(recording, fill);
  try {
    check(recording, kCheckSeconds);
  } catch (const WrongResult& wrong) {
    throw WrongResult(fmt::format("on {} data, {}", name_of(fill), wrong.what()), wrong.verdict);
  }
}

void Referee::check_speed_is_possible(double seconds) const {
  const double gflops = runner_.job.problem.flop() / seconds / 1e9;
  const std::optional<double> limit = runner_.device().info().unreachable_gflops;
  if (!limit || gflops < *limit) return;
  throw WrongResult(
      fmt::format("it reads {:.0f} GFLOPS, and no unit of this device reaches {:.0f}: it doesn't "
                  "do the work each time",
                  gflops, *limit));
}

// A plugin may have left work running, which the check's own time would let finish. So its C is
// fingerprinted before anything else, and must stay as it is.
Verdict Referee::judge(const void* latest_c, const std::function<Verdict()>& verify) {
  const auto fingerprint = [&] {
    return runner_.kernel.is_plugin ? runner_.workload.fingerprint_output(latest_c) : 0;
  };
  const std::uint64_t on_return = fingerprint();
  runner_.announce_own_work();
  const Verdict verdict = verify();
  if (!verdict.fault && fingerprint() == on_return) return verdict;

  // Its stray work must not end up in the next kernel's C.
  constexpr double kQuietSeconds = 0.1;
  if (runner_.kernel.is_plugin) runner_.device().await_idle(kQuietSeconds, kDefaultMaxSeconds);
  if (verdict.fault && fingerprint() == on_return) throw WrongResult(*verdict.fault, verdict);
  throw WrongResult(
      "C was not finished when its launch ended: it left work on another thread or stream");
}

}  // namespace gemmflops
