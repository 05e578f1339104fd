// One command or suite for a GPU and for the CPU.
#include <sched.h>

#include "kernels/registry.hpp"
#include "kernels/vendor.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

using Names = std::vector<std::string>;

Names kernels_of(const std::vector<Row>& rows) {
  Names names;
  names.reserve(rows.size());
  for (const Row& row : rows) names.push_back(row.kernel.value_or(""));
  return names;
}

Names real_names(Names names, const Problem& problem, DeviceKind device) {
  return with_real_names(once(std::move(names)), problem, device, built_in_kernels()).kernels;
}

TEST(Vendor, IsTheLibraryThatTakesTheCase) {
  using enum DeviceKind;
  EXPECT_EQ(real_names({"tuned", "vendor", "cublas"}, {}, kGpu), (Names{"tuned", "cublas"}));
  EXPECT_EQ(real_names({"vendor-best"}, {}, kGpu), Names{"cublas-best"});
  EXPECT_EQ(real_names({"vendor"}, {}, kCpu), Names{"blas"});
  EXPECT_EQ(real_names({"vendor"}, {.dtype = Dtype::kBf16, .layout = {}}, kCpu), Names{"onednn"});
  EXPECT_EQ(real_names({"vendor"}, {.layout = {}, .epilogue = {true}}, kCpu), Names{"onednn"});
  EXPECT_EQ(real_names({"vendor-best"}, {}, kCpu), (Names{"blas", "onednn"}));
  EXPECT_EQ(real_names({"vendor-best"}, {.dtype = Dtype::kFp64, .layout = {}}, kCpu),
            Names{"blas"});
}

TEST(Vendor, RowsCarryRealNamesAndAreResumed) {
  const Shell shell;
  const std::string command =
      "gemmflops $QUICK --n 48 --dtype fp32,fp8 --kernel tuned --baseline vendor -o rows.csv "
      "--resume";
  EXPECT_EQ(shell.run(command).exit_code, 0);
  const std::vector<Row> rows = shell.rows_in("rows.csv");
  ASSERT_EQ(kernels_of(rows), (Names{"tuned", "blas", "tuned", "onednn"}));
  EXPECT_EQ(rows[0].baseline, "blas");
  EXPECT_TRUE(rows[2].ok() && !rows[2].baseline) << show(rows[2]);
  EXPECT_TRUE(failed_as(rows[3], status::kUnsupported, "this kernel takes fp32"));
  EXPECT_TRUE(contains(shell.run(command).err, "resuming, with 4 rows"));
}

TEST(Vendor, OfTwoLibrariesTheFasterIsTheBaseline) {
  const std::vector<Row> rows =
      Shell().run("gemmflops $QUICK --n 64 --kernel tuned,vendor-best --json").rows();
  ASSERT_EQ(kernels_of(rows), (Names{"tuned", "blas", "onednn"}));
  if (!rows[2].ok()) GTEST_SKIP() << rows[2].reason.value_or("");
  EXPECT_EQ(rows[0].baseline, rows[1].time_ms <= rows[2].time_ms ? "blas" : "onednn");
  EXPECT_TRUE(contains(rows[2].variant, "oneDNN "));
}

TEST(Vendor, LetsTheCpuStandInWhereTunedAloneAsksForAGpu) {
  const auto exit_code = [](const std::string& flags) {
    return Shell().run("CUDA_VISIBLE_DEVICES= gemmflops --n 32 --once " + flags).exit_code;
  };
  EXPECT_EQ(exit_code("--kernel tuned"), 3);
  EXPECT_EQ(exit_code("--config squares"), 3);
  EXPECT_EQ(exit_code("--kernel tuned,vendor"), 0);
  EXPECT_EQ(exit_code("--kernel cublas,vendor"), 3);
}

TEST(Vendor, ShippedSuitesRunOnTheCpu) {
  for (const char* suite : {"quick", "squares", "dtypes", "llm", "cliffs", "peak", "versus-cublas",
                            "todays-products"}) {
    const Finished run = Shell().run(
        std::string("gemmflops --device cpu --once --m 24 --n 32 --k 16 --json --config ") + suite);
    EXPECT_EQ(run.exit_code, 0) << suite << run.err;
    for (const Row& row : run.rows())
      EXPECT_TRUE(row.ok() || row.kernel == "onednn" || row.kernel == "split") << show(row);
  }
}

TEST(BlasThreads, HaveEveryCoreWhenOpenMpBindsItsOwn) {
  cpu_set_t ours;
  ASSERT_EQ(sched_getaffinity(0, sizeof ours, &ours), 0);
  if (CPU_COUNT(&ours) < 2) GTEST_SKIP() << "needs two cores";
  // OpenMP's threads have one core each, so a thread of the worker with all of them is the BLAS's.
  const Finished run = Shell().run(R"(
    seen= all=$(grep Cpus_allowed_list /proc/self/status)
    OMP_PROC_BIND=true OMP_PLACES=threads gemmflops --device cpu --peak 1 --n 256 --kernel blas \
      --sustain 2s >/dev/null &
    while [[ -z $seen && -d /proc/$! ]] && sleep 0.05; do
      for worker in $(cat /proc/$!/task/*/children); do
        seen+=$(grep -lx "$all" /proc/$worker/task/*/status)
      done
    done
    wait; echo -n "$seen")");
  EXPECT_TRUE(contains(run.out, "/status")) << run.err;
}

}  // namespace
}  // namespace gemmflops::test
