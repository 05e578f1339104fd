#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

TEST(Faults, AWrongResultIsExitFour) {
  const Finished run = Shell().run("gemmflops_rig $QUICK --n 64 --kernel blas,one-off --json");
  EXPECT_EQ(run.exit_code, 4);
  EXPECT_TRUE(failed_as(run.rows().at(1), status::kWrong, "C[5, 41]"));
  EXPECT_TRUE(contains(run.err, "one-off on fp32 nn 64×64×64: wrong"));
}

TEST(Faults, ACrashOrAHangCostsOnlyItsOwnRow) {
  const Finished run = Shell().run(
      "ulimit -c 0; gemmflops_rig $QUICK --n 13,14 --kernel tiled,crashes,hangs-at-13,blas "
      "--max-time 500ms --json");
  EXPECT_EQ(run.exit_code, 4);
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 8U);
  EXPECT_TRUE(failed_as(rows[1], status::kError, "Segmentation fault"));
  EXPECT_TRUE(failed_as(rows[2], status::kError, "hung"));
  EXPECT_TRUE(failed_as(rows[5], status::kError, "Segmentation fault"));
  for (const std::size_t i : {0U, 3U, 4U, 6U, 7U}) {
    EXPECT_TRUE(rows[i].gflops && rows[i].baseline == "blas") << show(rows[i]);
  }
}

TEST(Faults, ASweepGoesOnPastCasesThatCannotRun) {
  const Finished run =
      Shell().run("gemmflops $QUICK --n 256,400000,512 --dtype fp32,bf16 --kernel blas --json");
  EXPECT_EQ(run.exit_code, 0);
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 6U);
  EXPECT_TRUE(rows[0].ok() && rows[2].ok());
  EXPECT_TRUE(failed_as(rows[1], status::kOutOfMemory, "1920000000000 bytes"));
  EXPECT_TRUE(failed_as(rows[3], status::kUnsupported, "takes fp64, fp32"));
}

TEST(Faults, NoOkRowIsExitThree) {
  const Finished run = Shell().run("gemmflops $QUICK --n 8 --kernel cublas --json");
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_TRUE(failed_as(run.rows().at(0), status::kUnsupported, "runs on a GPU"));
  EXPECT_TRUE(contains(run.err, "nothing could be measured"));
}

TEST(Faults, AskingForAGpuWithoutADriverLeavesAnErrorRow) {
  const Shell shell;
  if (shell.run("env -u CUDA_VISIBLE_DEVICES gemmflops kernels").err.find("no NVIDIA driver") ==
      std::string::npos) {
    GTEST_SKIP() << "needs a machine without a driver";
  }
  for (const std::string flags : {"--device 0", "--kernel cublas"}) {
    const Finished run = shell.run("gemmflops -o node.csv " + flags);
    EXPECT_EQ(run.exit_code, 3);
    EXPECT_TRUE(contains(run.err, "no NVIDIA driver is installed (--device cpu"));
    const Row row = shell.rows_in("node.csv").at(0);
    EXPECT_TRUE(failed_as(row, status::kError, "no NVIDIA driver"));
    EXPECT_TRUE(row.host && row.device == "0" && row.n == 4096);
  }
}

TEST(Faults, AnOldDriverIsNamedWithBothVersionsAndIsNoReasonToTakeTheCpu) {
  const Finished run = Shell().run(
      "LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH env -u CUDA_VISIBLE_DEVICES gemmflops");
  EXPECT_EQ(run.exit_code, 3);
  const Text built = built_cuda_version();
  EXPECT_TRUE(contains(run.err, built ? "supports CUDA 11.4, and this build needs CUDA " + *built
                                      : "this build has no CUDA"));
  EXPECT_TRUE(contains(run.err, "--device cpu"));
}

// Under WSL2, what the driver has opened is of no use to a forked worker.
TEST(Faults, TheParentNeverAsksTheDriver) {
  for (const std::string flags : {"", "--device all", "--config peak"}) {
    const Finished run = Shell().run(
        "LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH FAKE_DRIVER_LOG=log "
        "env -u CUDA_VISIBLE_DEVICES gemmflops " +
        flags + " >&2 & wait; test -s log && grep -cx $! log");
    EXPECT_EQ(run.out, "0\n") << flags;
  }
}

TEST(Faults, AStuckClockGivesResultsAndOneWarning) {
  const Finished run =
      Shell().run("RIG_CLOCK_MHZ=1089 gemmflops_rig --device 0 --n 8,9 --kernel tiled,blas --json");
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.rows().size(), 4U);
  for (const Row& row : run.rows()) EXPECT_TRUE(row.gflops && contains(row.notes, "55%"));
  EXPECT_TRUE(contains(run.err, "warning: the clock ran at only 55%"));
  EXPECT_EQ(run.err.find("55%"), run.err.rfind("55%"));
}

TEST(Faults, NvmlIsMatchedByAddressAndMayRefuse) {
  const auto row_of = [](const std::string& device) {
    return Shell()
        .run(
            "LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH RIG_CLOCK_MHZ=1980 gemmflops_rig "
            "--n 8 --kernel blas --json --device " +
            device)
        .rows()
        .at(0);
  };
  EXPECT_EQ(row_of("1").power_limit_w, 350);
  const Row refused = row_of("0");
  EXPECT_TRUE(refused.ok() && !refused.power_limit_w && refused.driver == "470.57.02");
}

// Both processes are held to one core, so each gets half of it at most.
TEST(BusyCpu, IsNoticedAndNothingIsExplained) {
  const Shell shell;
  const Finished run = shell.run(R"(
    core=$(taskset -cp $$ | sed 's/.* //; s/[-,].*//')
    taskset -c $core timeout 100 sh -c 'while :; do :; done' &
    taskset -c $core gemmflops --device cpu --n 200 --kernel naive --samples 20 -o a.json
    kill $!)");
  const Row row = shell.rows_in("a.json").at(0);
  EXPECT_TRUE(row.ok() && row.time_is_disturbed() && row.peak_is_disturbed() && !row.bound)
      << run.out;
  EXPECT_TRUE(contains(run.out, "The device was busy"));
  EXPECT_FALSE(contains(run.out, "-bound"));
}

}  // namespace
}  // namespace gemmflops::test
