// Wrong work never gets a speed, and right work is never called wrong.
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"

namespace gemmflops::test {
namespace {

class Checker : public OnEachDevice {
 protected:
  static std::vector<std::string> right_kernels() {
    if (on_gpu()) return {"right", "tuned", "cublas"};
    return {"right", "blas"};
  }

  /// Only a kernel that lacks the dtype on this device, or cuBLAS on an odd shape, may decline.
  static void expect_ok(const Case& job) {
    const Dtype dtype = job.problem.dtype;
    const bool is_plain = dtype == Dtype::kFp64 || dtype == Dtype::kFp32;
    for (const Row& row : measure(device(), job)) {
      const bool may_decline = !is_plain && (row.kernel == "blas" || row.kernel == "cublas");
      if (may_decline && row.status == status::kUnsupported && row.reason) continue;
      EXPECT_TRUE(row.ok() && row.rel_error <= row.rel_error_limit) << show(row);
    }
  }
};
GEMMFLOPS_ON_EACH_DEVICE(Checker);

TEST_P(Checker, FailsEachPlantedBugAndNamesThePlace) {
  const std::string victim = "C[5, 41]";
  const std::vector<std::pair<std::string, std::string>> bugs{
      {"nothing", "C[0, 0] is NaN"},
      {"one-nan", victim},
      {"one-infinity", victim},
      {"one-off", victim},
      {"zeros", "] is 0 and should be"},
      {"drops-tail", "and should be"},
      {"transposes", "and should be"},
      {"past-end", "past its end"},
      {"adds-past-end", "past its end"},
      {"clears-past-end", "past its end"},
      {"before-start", "before its start"},
      {"clears-input", "the inputs changed"}};
  std::vector<std::string> names{"right"};
  for (const auto& bug : bugs) names.push_back(bug.first);

  for (const DtypeInfo& type : kDtypes) {
    for (const Problem& problem :
         {Problem{type.dtype, {}, 256, 256, 256}, Problem{type.dtype, {}, 8, 64, 16384}}) {
      const std::vector<Row> rows = measure(device(), case_of(problem, timed(names)));
      EXPECT_TRUE(rows[0].ok() && rows[0].gflops) << show(rows[0]);
      for (std::size_t i = 0; i < bugs.size(); ++i) {
        EXPECT_TRUE(failed_as(rows[i + 1], status::kWrong, bugs[i].second));
      }
    }
  }
}

TEST_P(Checker, FailsFp32ThatRoundsItsInputsToTf32) {
  const Index side = on_gpu() ? 1024 : 128;  // k sets the limit, and this kernel is slow on a CPU.
  const Case job = case_of({Dtype::kFp32, {}, side, side, 1024}, timed({"tf32-inputs"}));
  EXPECT_TRUE(failed_as(measure(device(), job)[0], status::kWrong, "the whole matrix's error"));
}

TEST_P(Checker, FailsKernelsThatWorkOnlyOnce) {
  for (const Cache cache : {Cache::kCold, Cache::kWarm}) {
    Case job = case_of({Dtype::kFp32, {}, 64, 64, 64}, timed({"first-only", "remembers"}));
    job.cache = cache;
    const std::vector<Row> rows = measure(device(), job);
    EXPECT_TRUE(failed_as(rows[0], status::kWrong, "never written"));
    EXPECT_TRUE(failed_as(rows[1], status::kWrong, "and should be"));
  }
}

TEST_P(Checker, ZerosGiveNoErrorAndHideNoBug) {
  const Case job = case_of({Dtype::kFp32, {}, 32, 32, 32}, timed({"right", "zeros"}), Fill::kZeros);
  const std::vector<Row> rows = measure(device(), job);
  EXPECT_TRUE(rows[0].ok()) << show(rows[0]);
  EXPECT_EQ(rows[0].rel_error, 0);
  EXPECT_TRUE(failed_as(rows[1], status::kWrong, "is 0 and should be"));
}

TEST_P(Checker, PositiveDataHidesNoBug) {
  const std::vector<std::string> names{"right", "mean-of-positive", "drops-tail"};
  for (const Method& method : {timed(names), once(names)}) {
    const Case job = case_of({Dtype::kBf16, {}, 4, 4, 131072}, method, Fill::kPositive);
    const std::vector<Row> rows = measure(device(), job);
    EXPECT_TRUE(rows[0].ok()) << show(rows[0]);
    EXPECT_TRUE(failed_as(rows[1], status::kWrong, "on normal data, C["));
    EXPECT_TRUE(failed_as(rows[2], status::kWrong, "on normal data, C["));
  }
}

TEST_P(Checker, LaunchErrorIsAnErrorRowAndTheNextKernelRuns) {
  const Case job = case_of({Dtype::kFp32, {}, 8, 8, 8}, timed({"launch-error", "right"}));
  const std::vector<Row> rows = measure(device(), job);
  EXPECT_TRUE(failed_as(rows[0], status::kError, "invalid"));
  EXPECT_TRUE(rows[1].ok()) << show(rows[1]);
}

TEST_P(Checker, PassesRightKernelsAtLargeK) {
  // The least of these k at which no check could judge the case.
  const auto first_refused = [](Dtype dtype, Fill fill) -> Index {
    if (dtype == Dtype::kFp8Fast) return fill == Fill::kPositive ? 16384 : 500000;
    const bool overflows = dtype == Dtype::kFp16 && fill == Fill::kPositive;
    return overflows ? 500000 : kMaxExtent;
  };
  const Index side = on_gpu() ? 64 : 4;
  const Layout nt{false, true};
  for (const DtypeInfo& type : kDtypes) {
    for (const Fill fill : {Fill::kNormal, Fill::kUniform, Fill::kPositive, Fill::kZeros}) {
      for (const Problem& problem :
           {Problem{type.dtype, nt, 8, 64, 16384}, Problem{type.dtype, nt, side, side, 500000}}) {
        const Case job = case_of(problem, once(right_kernels()), fill);
        if (problem.k < first_refused(type.dtype, fill)) {
          expect_ok(job);
        } else {
          const Row row = measure(device(), job).at(0);
          EXPECT_EQ(row.status, status::kUnsupported) << show(row);
        }
      }
    }
  }
}

TEST_P(Checker, PassesResultsNearZero) {
  for (const DtypeInfo& type : kDtypes) {
    for (std::uint32_t seed = 0; seed < 200; ++seed) {
      for (const Index k : {1, 4096}) {
        Case job = case_of({type.dtype, {false, true}, 1, 1, k}, once(right_kernels()));
        job.seed = seed;
        expect_ok(job);
      }
    }
  }
}

// A plain fp64 reference would repeat this kernel's roundings, and find no error at all.
TEST_P(Checker, Fp64ReferenceIsFinerThanFp64) {
  const Row row = measure(device(), case_of({Dtype::kFp64, {}, 64, 64, 4096}, once({"right"})))[0];
  EXPECT_GT(row.rel_error, 1e-15);
  EXPECT_LT(row.rel_error, 4e-15);
}

}  // namespace
}  // namespace gemmflops::test
