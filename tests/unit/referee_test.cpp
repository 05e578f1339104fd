// Verdicts that rest on times, and the choice among candidates, on a scripted GPU.
#include <random>

#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/scripted_gpu.hpp"
#include "util/errors.hpp"

namespace gemmflops::test {
namespace {

constexpr Problem kTiny{Dtype::kFp32, {}, 6, 6, 40};

class Scripted : public ::testing::Test {
 protected:
  Scripted() { gpu_.always_works = true; }

  static Launcher launcher(const char* variant, Bug bug) {
    return {variant,
            [bug](const Operands& operands, void*) { planted_on_cpu(bug, kTiny, operands); }};
  }

  Row row_of(const std::vector<Launcher>& launchers, bool is_plugin, Method method = timed({"k"}),
             Fill fill = Fill::kNormal) {
    Kernel kernel = kernel_of("k", DeviceKind::kGpu, [](const Problem&, const Operands&, void*) {});
    kernel.prepare = [&](const Problem&, Device&) { return launchers; };
    kernel.is_plugin = is_plugin;
    gpu_.rests.clear();
    return measure(gpu_, case_of(kTiny, std::move(method), fill), {kernel}).at(0);
  }

  ScriptedGpu gpu_{h100_sxm()};
};

class Timed : public Scripted {
 protected:
  /// A right plugin whose samples take 2 ms. `late` has the runs after them.
  Row row_with_late_times(const std::function<double(bool on_new_inputs)>& late) {
    gpu_.seconds = [&, sampled = false](const Problem&, bool on_new_inputs) mutable {
      sampled |= on_new_inputs && !gpu_.rests.empty();
      return sampled ? late(on_new_inputs) : 2e-3;
    };
    return row_of({launcher("right", Bug::kNone)}, true);
  }
};

TEST_F(Timed, OneThatIsFastOnlyOnInputsItHasSeenIsWrong) {
  for (const double ratio : {1.5, 250.0}) {
    const Row row = row_with_late_times([&](bool on_new) { return on_new ? ratio * 2e-3 : 2e-3; });
    EXPECT_TRUE(failed_as(row, status::kWrong, "times as long on new inputs"));
    EXPECT_FALSE(row.rel_error);
  }
}

TEST_F(Timed, NoPatternOfOtherWorkConvictsARightKernel) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const unsigned period = 1 + seed % 9;
    unsigned run = 0;
    const Row row = row_with_late_times([&](bool) {
      // Never as fast as when it was timed, so that no run clears it.
      const bool stalls = seed % 2 == 0 ? random() % 2 == 0 : ++run / period % 2 == 0;
      return stalls ? 0.04 : 3e-3;
    });
    EXPECT_EQ(row.time_ms, 2) << seed << ' ' << show(row);
  }
}

TEST_F(Timed, OtherWorkThatIsSeenCostsARightKernelNothing) {
  gpu_.lost_share = 0.95;
  EXPECT_EQ(row_with_late_times([](bool) { return 0.06; }).time_ms, 2);
}

TEST_F(Timed, ATimeThatNoCheckedLaunchConfirmsIsNotReported) {
  const Row row = row_with_late_times([](bool) { return 0.06; });
  EXPECT_TRUE(failed_as(row, status::kError, "30.0 times as long as a timed one"));
  EXPECT_TRUE(failed_as(row, status::kError, "the device is busy"));
}

TEST_F(Timed, ASpeedThatNoUnitCouldReachIsWrong) {
  DeviceInfo info = h100_sxm();
  info.unreachable_gflops = unreachable_gflops(info);
  // Half as much again as the 1,979 TOPS of int8 at 1830 MHz, at the highest clock.
  EXPECT_NEAR(info.unreachable_gflops.value_or(0), 1.5 * 1979e3 * 1980 / 1830, 1e3);
  EXPECT_FALSE(unreachable_gflops(gpu_info("Future", 990, 500, 3000)));
  ScriptedGpu gpu(info);
  for (const double gflops : {2e6, 4e6}) {
    gpu.seconds = [&](const Problem& problem, bool) { return problem.flop() / gflops / 1e9; };
    const Row row =
        measure(gpu, case_of(kTiny, timed({"right"})), kernels_for_scripted_gpu()).at(0);
    EXPECT_TRUE(gflops < 3e6 ? row.ok() : bool(failed_as(row, status::kWrong, "no unit")))
        << show(row);
  }
}

class Candidates : public Scripted {
 protected:
  Candidates() {
    gpu_.seconds = [this](const Problem&, bool) { return latest_seconds_; };
  }

  Launcher candidate(const char* variant, double milliseconds, Bug bug = Bug::kNone) {
    return {variant, [=, this](const Operands& operands, void*) {
              latest_seconds_ = milliseconds / 1e3;
              planted_on_cpu(bug, kTiny, operands);
            }};
  }

 private:
  double latest_seconds_ = 0;
};

TEST_F(Candidates, TheFastestIsTheOneMeasured) {
  Launcher fast = candidate("fast", 0.5);
  fast.caveat = "its own note";
  const Row row = row_of({candidate("first", 1), fast, candidate("slow", 9)}, false);
  EXPECT_TRUE(row.variant == "fast" && row.time_ms == 0.5 && row.notes == "its own note")
      << show(row);
}

TEST_F(Candidates, WrongOnesArePassedOverAndNamed) {
  const Row row = row_of({candidate("first", 1, Bug::kDropsTail), candidate("slow", 3),
                          candidate("fastest", 0.5, Bug::kClearsInput), candidate("right", 2)},
                         false);
  EXPECT_TRUE(row.variant == "right" && row.time_ms == 2) << show(row);
  EXPECT_TRUE(contains(row.notes, "first was wrong"));
  EXPECT_TRUE(contains(row.notes, "fastest was wrong"));
}

TEST_F(Candidates, OneThatIsWrongOnlyOnNormalDataIsPassedOver) {
  const Row row = row_of({candidate("zeros", 1, Bug::kZeros), candidate("right", 2)}, false,
                         timed({"k"}), Fill::kZeros);
  EXPECT_TRUE(row.variant == "right" && contains(row.notes, "zeros was wrong")) << show(row);
}

TEST_F(Candidates, OneThatFailsToLaunchCostsTheOthersNothing) {
  const Launcher broken{"broken", [](const Operands&, void*) { throw DeviceError("no"); }};
  for (const Method& method : {timed({"k"}), once({"k"})}) {
    EXPECT_EQ(row_of({broken, candidate("right", 2), broken}, false, method).variant, "right");
  }
}

TEST_F(Candidates, IfAllFailTheRowIsThatOfTheFirstWrongOne) {
  const Launcher broken{"broken", [](const Operands&, void*) { throw DeviceError("no"); }};
  const Row row = row_of(
      {broken, candidate("idle", 1, Bug::kNothing), candidate("zeros", 1, Bug::kZeros)}, false);
  EXPECT_TRUE(failed_as(row, status::kWrong, "never written"));
  EXPECT_EQ(row.variant, "idle");
}

}  // namespace
}  // namespace gemmflops::test
