#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"
#include "util/json.hpp"

namespace gemmflops::test {
namespace {

constexpr const char* kScripted =
    "RIG_CLOCK_MHZ=1900 LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH gemmflops_rig --kernel "
    "tiled ";

TEST(Cluster, ACardThatFailsOrHangsCostsOnlyItsOwnRowsAndCheckNamesIt) {
  const Shell shell;
  const Finished run =
      shell.run(std::string("RIG_GPUS=ghdgsg ") + kScripted +
                "--config node-check --n 8 --dtype fp32 --sustain 2s --max-time 0.1 -o a.jsonl");
  EXPECT_EQ(run.exit_code, 4) << run.err;
  const std::vector<Row> rows = shell.rows_in("a.jsonl");
  EXPECT_TRUE(rows.size() == 6 && std::ranges::count_if(rows, &Row::ok) == 4) << run.out;

  const Finished check = shell.run(R"(
    touch empty.jsonl; head -c 100 a.jsonl >cut.jsonl; (uname -n; echo absent) >hosts
    gemmflops check *.jsonl --hosts hosts --expect 6)");
  EXPECT_EQ(check.exit_code, 1);
  for (const char* part : {"(GPU-4): 0.0003413 GFLOPS, 67% under", "it hung",
                           "device 2: it has fallen off", "host: absent", "count: 4 cards",
                           "empty.jsonl is empty", "cut.jsonl is cut off", "7 findings"}) {
    EXPECT_TRUE(contains(check.out, part));
  }
  const Finished healthy =
      shell.run("grep -E 'GPU-[035]' a.jsonl | gemmflops check - --expect 3 --json");
  EXPECT_TRUE(healthy.exit_code == 0 && Json::parse(healthy.out)["cards"] == 3) << healthy.out;
}

TEST(Cluster, ACardThatHangsUntilTheJobIsEndedLeavesATrace) {
  const Finished run = Shell().run(std::string("RIG_GPUS=gh ") + kScripted +
                                   R"(--device all --n 8 --max-time 5m -o a.json & pid=$!
    until grep -qs ok a.json.partial.jsonl || ! kill -0 $pid; do sleep 0.05; done
    kill -TERM $pid; wait $pid; gemmflops check a.json)");
  EXPECT_TRUE(run.exit_code == 1 && contains(run.out, "device 1: the run was ended")) << run.out;
}

TEST(Cluster, ResumingRetriesOnlyTheCardThatWasDead) {
  const Shell shell;
  const std::string command = std::string(kScripted) + "--device all --n 8,9 -o a.json --resume";
  EXPECT_EQ(shell.run("RIG_GPUS=gd " + command).exit_code, 3);
  EXPECT_EQ(shell.run("RIG_GPUS=dg " + command).exit_code, 0);
  const std::vector<Row> rows = shell.rows_in("a.json");
  EXPECT_TRUE(rows.size() == 4 && std::ranges::all_of(rows, &Row::ok));
}

TEST(Cluster, RanksOfAHostTakeDifferentGpus) {
  const auto run = [](const char* variables) {
    return Shell().run(std::string("unset CUDA_VISIBLE_DEVICES; ") + variables + kScripted +
                       "--n 1:9 --shard auto --json");
  };
  const std::vector<Row> rows =
      run("RIG_GPUS=gg SLURM_PROCID=3 SLURM_NTASKS=4 SLURM_LOCALID=1 ").rows();
  EXPECT_TRUE(rows.size() == 2 && rows[0].n == 4 && rows[1].n == 8 && rows[0].device == "1");
  EXPECT_EQ(run("RIG_GPUS=g CUDA_VISIBLE_DEVICES=5 PMI_RANK=1 PMI_SIZE=9 MPI_LOCALRANKID=1 ")
                .rows()
                .at(0)
                .device,
            "0");
  EXPECT_TRUE(contains(run("RIG_GPUS=g PMI_RANK=1 PMI_SIZE=9 MPI_LOCALRANKID=1 ").err,
                       "none is left for rank 1"));
}

TEST(Cluster, CraysAndMvapichsRanksAreKnown) {
  for (const std::string prefix : {"PMI_", "MV2_COMM_WORLD_"}) {
    const auto run = [&](int local_rank, const char* flags) {
      return Shell().run(fmt::format(
          "unset CUDA_VISIBLE_DEVICES; RIG_GPUS=gggg {0}RANK=6 {0}SIZE=8 {0}LOCAL_RANK={1} "
          "{0}LOCAL_SIZE=4 {2} --n 1:8 --shard auto {3}",
          prefix, local_rank, kScripted, flags));
    };
    const std::vector<Row> rows = run(2, "--json").rows();
    EXPECT_TRUE(rows.size() == 1 && rows[0].n == 7 && rows[0].device == "2") << prefix;
    EXPECT_TRUE(contains(run(0, "-o {host}.json").err, "put {rank} in its name"));
  }
}

TEST(Cluster, RanksThatWouldShareAFileAreRefused) {
  const auto exit_code = [](const std::string& variables, const char* file) {
    return Shell().run(variables + " gemmflops --dry-run -o " + file).exit_code;
  };
  const std::string step = "SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=4 ";
  EXPECT_EQ(exit_code(step + "SLURM_NNODES=4", "a.json"), 2);
  EXPECT_EQ(exit_code(step + "SLURM_NNODES=4", "{host}.json"), 0);
  EXPECT_EQ(exit_code(step + "SLURM_NNODES=2", "{host}.json"), 2);
  EXPECT_EQ(exit_code(step + "SLURM_NNODES=2", "{rank}.json"), 0);
  // A batch script itself is one process, whatever the job's size.
  EXPECT_EQ(exit_code("SLURM_JOB_ID=1 SLURM_PROCID=0 SLURM_NTASKS=4", "a.json"), 0);
}

TEST(Cluster, MpirunSplitsASweepWithEachCaseOnce) {
  const Shell shell;
  if (shell.run("mpirun --version | grep 'Open MPI'").exit_code != 0)
    GTEST_SKIP() << "needs Open MPI";
  const std::string launch =
      "mpirun --allow-run-as-root --oversubscribe -n 3 gemmflops $QUICK --kernel blas --n 1:7 "
      "--shard auto -o ";
  const Finished run =
      shell.run(launch + "'out/{host}-{rank}.jsonl' >&2 && gemmflops report out/* --json");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  std::multiset<Index> sizes;
  for (const Row& row : run.rows()) sizes.insert(row.n.value_or(0));
  EXPECT_EQ(sizes, (std::multiset<Index>{1, 2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(contains(shell.run(launch + "'{host}.jsonl'").err, "put {rank} in its name"));
}

TEST(Cluster, TheCpuAndAGpuShareOneTable) {
  const Shell shell;
  if (shell.run("gemmflops kernels --device 0").exit_code != 0) GTEST_SKIP() << "needs a GPU";
  const Finished run =
      shell.run("gemmflops --device cpu,0 --n 128 --kernel blas,cublas --transfers -o a.json");
  EXPECT_TRUE(run.exit_code == 0 && contains(run.out, "end to end")) << run.out << run.err;
  const std::vector<Row> rows = shell.rows_in("a.json");
  EXPECT_TRUE(rows.size() == 2 && rows[0].ok() && rows[1].ok() && rows[0].device != rows[1].device);
}

}  // namespace
}  // namespace gemmflops::test
