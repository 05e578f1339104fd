// What only a real GPU can show.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class Gpu : public OnGpu {
 protected:
  Shell shell_;
};

TEST_F(Gpu, MainJobGivesFourCheckedRows) {
  const Finished run = shell_.run("CUBLASLT_LOG_LEVEL=2 gemmflops --n 1024 --json");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(contains(run.err, "cublasLtMatmul"));
  std::vector<std::string> kernels;
  for (const Row& row : run.rows()) {
    kernels.push_back(row.kernel.value_or(""));
    EXPECT_TRUE(row.ok() && row.checked_pct == 100 && row.baseline == "cublas") << show(row);
    EXPECT_GT(row.clock_mhz, 100);
    EXPECT_LT(row.clock_mhz, 4000);
    EXPECT_TRUE(contains(row.device_uuid, "GPU-"));
    EXPECT_TRUE(contains(row.blas, "cuBLASLt"));
  }
  EXPECT_EQ(kernels, (std::vector<std::string>{"naive", "tiled", "tuned", "cublas"}));
}

TEST_F(Gpu, CrashAndHangCostOnlyTheirOwnRows) {
  const Finished run =
      shell_.run("gemmflops_rig --n 64 --kernel tiled,crashes,hangs,naive --max-time 1s --json");
  EXPECT_EQ(run.exit_code, 4);
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 4U) << run.err;
  EXPECT_TRUE(rows[0].gflops && rows[3].gflops) << run.out;
  EXPECT_TRUE(failed_as(rows[1], status::kError, "illegal"));
  EXPECT_TRUE(failed_as(rows[2], status::kError, "hung"));
}

TEST_F(Gpu, KernelsThatCannotBeCapturedAreTimedWithANote) {
  const Case job = case_of({Dtype::kFp32, {}, 128, 128, 128},
                           timed({"synchronises", "default-stream", "own-stream", "right"}));
  for (const Row& row : measure(gpu(), job)) {
    EXPECT_TRUE(row.ok() && row.gflops) << show(row);
    EXPECT_EQ(static_cast<bool>(contains(row.notes, "device-wide")), row.kernel != "right")
        << show(row);
  }
}

TEST_F(Gpu, BlockingLaunchesStillEnd) {
  const Finished run = shell_.run("CUDA_LAUNCH_BLOCKING=1 gemmflops --n 512 --kernel tuned --json");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(contains(run.rows().at(0).environment, "CUDA_LAUNCH_BLOCKING=1"));
}

TEST_F(Gpu, ASecondProcessIsNoticed) {
  const Finished run = shell_.run(
      "gemmflops --n 2048 --kernel tiled --sustain 60s >/dev/null & "
      "for try in $(seq 10); do gemmflops --n 1024 --kernel tiled --json | tee a.json | grep -q "
      "busy.with && break; done; "
      "kill $!; wait; cat a.json");
  const Row row = run.rows().at(0);
  EXPECT_TRUE(row.ok() && row.time_is_disturbed()) << show(row);
}

TEST_F(Gpu, CublasBestIsRightWhereCublasMayNotBe) {
  for (const Dtype dtype : {Dtype::kFp16, Dtype::kBf16}) {
    const std::vector<Row> rows =
        measure(gpu(), case_of({dtype, {}, 64, 64, 11528}, timed({"cublas", "cublas-best"})));
    EXPECT_TRUE(rows[1].ok()) << show(rows[1]);
    EXPECT_TRUE(rows[0].ok() || contains(rows[1].notes, "was wrong")) << show(rows[1]);
  }
}

TEST_F(Gpu, EachCandidateOfABestKernelHasItsOwnRow) {
  for (const std::string kernel : {"cublas", "tuned"}) {
    const std::string command = "gemmflops --n 1024 --dtype bf16 --samples 2 --json --kernel ";
    const std::vector<Row> all = shell_.run(command + kernel + ":all").rows();
    ASSERT_GE(all.size(), 2U);
    std::set<std::string> variants;
    for (std::size_t i = 0; i < all.size(); ++i) {
      EXPECT_EQ(all[i].kernel, fmt::format("{}:{}", kernel, i + 1));
      EXPECT_TRUE(all[i].ok() && all[i].gflops && all[i].candidates == std::ssize(all))
          << show(all[i]);
      variants.insert(all[i].variant.value_or(""));
    }
    EXPECT_EQ(variants.size(), all.size());

    const std::vector<Row> rows =
        shell_.run(command + fmt::format("{0}:2,{0}:{1},{0}-best", kernel, all.size() + 1)).rows();
    ASSERT_EQ(rows.size(), 3U);
    EXPECT_TRUE(rows[0].ok() && rows[0].variant == all[1].variant) << show(rows[0]);
    EXPECT_TRUE(failed_as(rows[1], status::kUnsupported, fmt::format("has {} cand", all.size())));
    EXPECT_TRUE(variants.contains(rows[2].variant.value_or(""))) << show(rows[2]);
  }
}

TEST_F(Gpu, SweepGoesOnPastACaseThatDoesNotFit) {
  const std::vector<Row> rows =
      shell_.run("gemmflops --n 256,400000,512 --kernel cublas --json").rows();
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_TRUE(rows[0].ok() && rows[2].ok());
  EXPECT_TRUE(failed_as(rows[1], status::kOutOfMemory, "1920000000000 bytes"));
}

TEST_F(Gpu, MissingCardIsExitThree) {
  for (const char* command : {"gemmflops --device 99", "CUDA_VISIBLE_DEVICES=99 gemmflops"}) {
    const Finished run = shell_.run(command);
    EXPECT_EQ(run.exit_code, 3);
    EXPECT_TRUE(contains(run.err, "the driver finds"));
    EXPECT_TRUE(contains(run.err, "--device cpu"));
  }
}

TEST_F(Gpu, CublasRunsEveryDtypeOfHopper) {
  if (gpu().info().compute_capability < 89) GTEST_SKIP() << "needs a GPU with fp8";
  for (const DtypeInfo& type : kDtypes) {
    const Case job =
        case_of({type.dtype, {false, true}, 256, 256, 256}, timed({"cublas", "cublas-best"}));
    for (const Row& row : measure(gpu(), job)) {
      EXPECT_TRUE(row.ok() && row.baseline == "cublas-best") << show(row);
    }
  }
}

}  // namespace
}  // namespace gemmflops::test
