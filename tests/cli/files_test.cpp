#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/environment.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class Files : public ::testing::Test {
 protected:
  [[nodiscard]] Finished measure_with(const std::string& flags) const {
    return shell_.run("gemmflops $QUICK --kernel blas " + flags);
  }

  /// Starts a sweep that stalls on its third case, and runs `then` with its process in $pid.
  [[nodiscard]] Finished stall_a_sweep(const std::string& then) const {
    return shell_.run(R"(
      gemmflops_rig $QUICK --n 11:14 --kernel hangs-at-13 --max-time 5m -o out.csv --json & pid=$!
      for _ in $(seq 1200); do
        grep -qs '"n":12' out.csv.partial.jsonl && break
        sleep 0.05
      done
    )" + then);
  }

  Shell shell_;
};

TEST_F(Files, EveryFormatHasTheSameRows) {
  const Finished run = shell_.run(
      "LC_ALL=de_DE.UTF-8 gemmflops $QUICK --n 8,9 --label $'=a,\"b\"\\n<b>' --format csv "
      "-o a.json -o 'new/{host}-{rank}.jsonl' -o a.CSV -o a.md -o a.txt");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  const std::vector<Row> rows = shell_.rows_in("a.json");
  ASSERT_EQ(rows.size(), 8U);
  EXPECT_EQ(rows[0].label, "=a,\"b\"\n<b>");
  EXPECT_TRUE(read_rows(run.out) == rows);
  EXPECT_TRUE(shell_.rows_in("new/" + host_name().value_or("") + "-0.jsonl") == rows);
  EXPECT_EQ(shell_.read("a.CSV"), run.out);
  EXPECT_TRUE(contains(shell_.read("a.md"), "| 9×9×9 | blas |"));
  EXPECT_TRUE(contains(shell_.read("a.txt"), "9×9×9  blas"));
  EXPECT_EQ(shell_.run("LC_ALL=C ls").out, "a.CSV\na.json\na.md\na.txt\nnew\n");
}

TEST_F(Files, AppendKeepsOneArrayAndOneHeader) {
  for (const std::string n : {"8", "9", "10"}) {
    EXPECT_EQ(measure_with("-o a.json -o a.csv -o a.jsonl --append --n " + n).exit_code, 0);
  }
  EXPECT_EQ(nlohmann::json::parse(shell_.read("a.json")).size(), 3U);
  EXPECT_EQ(std::ranges::count(shell_.read("a.csv"), '\n'), 4);
  EXPECT_TRUE(shell_.rows_in("a.csv") == shell_.rows_in("a.jsonl"));
  EXPECT_EQ(measure_with("-o a.csv --n 8").exit_code, 0);
  EXPECT_EQ(shell_.rows_in("a.csv").size(), 1U);
}

TEST_F(Files, RunsThatAppendAtOnceAllSucceedWithEachRowOnce) {
  const Finished run = shell_.run(R"(
    for job in 1 2 3 4 5 6; do for turn in 1 2 3 4 5; do
      gemmflops --device cpu --n 8 --kernel naive --once --label $job-$turn -q \
        -o a.csv -o a.json -o a.txt --append $([ $job -gt 4 ] && echo --resume) >/dev/null || echo failed
    done & done; wait; grep -c ^naive a.txt; LC_ALL=C ls)");
  EXPECT_EQ(run.out, "30\na.csv\na.json\na.txt\n") << run.err;
  for (const char* file : {"a.csv", "a.json"}) {
    std::set<Text> labels;
    for (const Row& row : shell_.rows_in(file)) EXPECT_TRUE(labels.insert(row.label).second);
    EXPECT_EQ(labels.size(), 30U);
  }
}

TEST_F(Files, AnAppendingRunHoldsUpNoOtherAndItsRowsOutliveAKill) {
  const Finished run = shell_.run(R"(
    sweep="gemmflops_rig $QUICK --kernel hangs-at-13 --max-time 5m -o a.csv --append"
    await() { until grep -qs ok $1 || ! kill -0 $!; do sleep 0.05; done; }
    $sweep --n 11,13 & first=$!; await a.csv.partial.jsonl
    $sweep --n 12,13 & second=$!; await a.csv.2.partial.jsonl
    $sweep --n 14 >/dev/null; echo $?
    gemmflops $QUICK --n 8 -o a.csv; echo $?
    kill -KILL $first $second; for journal in *.jsonl; do flock -w 30 $journal true; done
    $sweep --n 11,12,14,15 --resume >/dev/null; ls)");
  EXPECT_EQ(run.out, "0\n3\na.csv\n") << run.err;
  EXPECT_TRUE(contains(run.err, "with 3 rows"));
  EXPECT_EQ(shell_.rows_in("a.csv").size(), 4U);
}

TEST_F(Files, NothingIsAppendedToAFileThatIsBeingReplaced) {
  const Finished run = stall_a_sweep(
      "gemmflops $QUICK --n 8 -o out.csv --append; code=$?; kill $pid; wait; exit $code");
  EXPECT_TRUE(run.exit_code == 3 && contains(run.err, "another run is writing it")) << run.err;
}

TEST_F(Files, AppendLeavesAForeignFileAlone) {
  shell_.write("mine.csv", "name,score\nx,1\n");
  const Finished run = measure_with("--n 8 -o mine.csv --append");
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_TRUE(contains(run.err, "mine.csv: it is neither JSON nor CSV with our header"));
  EXPECT_EQ(shell_.read("mine.csv"), "name,score\nx,1\n");
  EXPECT_EQ(shell_.run("ls").out, "mine.csv\n");
}

TEST_F(Files, APathThatCannotBeWrittenFailsBeforeMeasuring) {
  shell_.write("file", "");
  shell_.write("folder.json/x", "");
  std::filesystem::create_symlink("loop.json", shell_.folder() / "loop.json");
  for (const std::string path : {"file/a.json", "folder.json", "a.json -o ./a.json",
                                 "a.json -o ./a.json --append", "loop.json"}) {
    const Finished run = shell_.run("gemmflops_rig $QUICK --n 8 --kernel chatty -o " + path);
    EXPECT_EQ(run.exit_code, 3) << path;
    EXPECT_TRUE(contains(run.err, "can't write"));
    EXPECT_FALSE(contains(run.err, "log line"));
  }
  EXPECT_TRUE(contains(shell_.run("gemmflops_rig $QUICK --n 8 --kernel chatty").err, "log line"));
}

TEST_F(Files, ALinkIsWrittenThrough) {
  shell_.write("store/a.json", "[]");
  EXPECT_EQ(shell_.run("ln -s store/a.json link.json").exit_code, 0);
  EXPECT_EQ(measure_with("--n 8 -o link.json").exit_code, 0);
  EXPECT_EQ(shell_.rows_in("store/a.json").size(), 1U);
}

TEST_F(Files, ALinkToNothingYetStaysALink) {
  const Finished run = shell_.run(R"(
    mkdir d; ln -s d/next.csv link.csv; ln -s ../later/new.csv d/next.csv; ln -s store later
    for n in 8 9; do gemmflops $QUICK --kernel blas --n 8:$n -o link.csv --resume; done
    test -L link.csv -a -L d/next.csv -a -L later)");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(shell_.rows_in("store/new.csv").size(), 2U);
}

TEST_F(Files, RunsThatMeasureNothingKeepTheLastGoodRowsAside) {
  EXPECT_EQ(measure_with("--n 8 -o a.json").exit_code, 0);
  for (int failure = 0; failure < 2; ++failure) {
    EXPECT_EQ(measure_with("--n 8 --dtype int8 -o a.json").exit_code, 3);
    EXPECT_FALSE(shell_.rows_in("a.json").at(0).ok());
    EXPECT_TRUE(shell_.rows_in("a.json.prev").at(0).ok());
  }
}

TEST_F(Files, AnInterruptSavesTheFinishedRows) {
  for (const auto& [signal, exit_code] : {std::pair{"INT", 130}, {"TERM", 143}}) {
    const Finished run = stall_a_sweep(std::string("kill -") + signal + " $pid; wait $pid");
    EXPECT_EQ(run.exit_code, exit_code);
    EXPECT_EQ(nlohmann::json::parse(run.out).size(), 2U);
    EXPECT_EQ(shell_.rows_in("out.csv").size(), 2U);
    EXPECT_FALSE(shell_.exists("out.csv.partial.jsonl"));
  }
}

TEST_F(Files, AKilledRunLeavesItsRowsAndNoWorker) {
  const Finished killed = stall_a_sweep("kill -KILL $pid; flock -w 30 out.csv.partial.jsonl true");
  EXPECT_EQ(killed.exit_code, 0);
  EXPECT_EQ(shell_.rows_in("out.csv.partial.jsonl").size(), 2U);
  EXPECT_TRUE(contains(measure_with("--n 8 -o out.csv").err, "out.csv.killed.jsonl"));
  EXPECT_EQ(shell_.rows_in("out.csv.killed.jsonl").size(), 2U);
}

TEST_F(Files, ResumingRunsOnlyTheRest) {
  for (const std::string signal : {"INT", "KILL"}) {
    std::ignore = stall_a_sweep("kill -" + signal +
                                " $pid; wait $pid; printf '{\"label\":' >>out.csv.partial.jsonl");
    // Size 13 would hang, so a resumed run must not need it.
    const Finished run = shell_.run(R"(
      gemmflops_rig $QUICK --n 11,12,14 --kernel hangs-at-13 -o out.csv --resume --dry-run --format csv | cut -d, -f6
      sleep 1.1; gemmflops_rig $QUICK --n 11,12,14 --kernel hangs-at-13 -o out.csv -o new.json --resume >/dev/null)");
    EXPECT_EQ(run.exit_code, 0) << run.err;
    EXPECT_EQ(run.out, "n\n14\n");
    const std::vector<Row> rows = shell_.rows_in("out.csv");
    ASSERT_EQ(rows.size(), 3U);
    EXPECT_TRUE(rows[1].timestamp < rows[2].timestamp && rows == shell_.rows_in("new.json"));
    EXPECT_EQ(shell_.run("rm new.json out.csv; ls").out, "");
  }
}

TEST_F(Files, ARunThatIsCutShortKeepsTheFileThatItReplacesAndNeverResumesFromIt) {
  for (const std::string signal : {"TERM", "KILL"}) {
    std::ignore =
        shell_.run("rm -f out*; gemmflops_rig $QUICK --n 14 --kernel hangs-at-13 -o out.csv");
    const std::string old_file = shell_.read("out.csv");
    std::ignore = stall_a_sweep("kill -" + signal + " $pid; wait $pid");
    const Finished run =
        shell_.run("gemmflops_rig $QUICK --n 11,14 --kernel hangs-at-13 -o out.csv --resume");
    EXPECT_TRUE(contains(run.err, "with 1 row"));
    EXPECT_EQ(shell_.read("out.csv.prev"), old_file);
    EXPECT_EQ(shell_.run("LC_ALL=C ls").out, "out.csv\nout.csv.prev\n");
  }
}

TEST_F(Files, ResumingTimesWhatWasOnlyCheckedAndFindsASavedBaseline) {
  EXPECT_EQ(shell_.run("gemmflops --device cpu --n 8 --kernel blas --once -o a.json").exit_code, 0);
  EXPECT_EQ(measure_with("--n 8 -o a.json --resume").exit_code, 0);
  EXPECT_EQ(measure_with("--n 8 -o a.json --resume --kernel tiled").exit_code, 0);
  const std::vector<Row> rows = shell_.rows_in("a.json");
  EXPECT_TRUE(rows.size() == 2 && rows[0].time_ms && rows[1].baseline == "blas" && rows[1].speedup);
}

TEST_F(Files, AFailedStandardOutputStillFillsTheFile) {
  EXPECT_EQ(measure_with("--n 8:10 --json -o a.json >/dev/full").exit_code, 3);
  EXPECT_EQ(shell_.rows_in("a.json").size(), 3U);
}

TEST_F(Files, ResumingAddsAMissingKernelAndKeepsOtherRowsAndFaults) {
  EXPECT_EQ(shell_.run("gemmflops_rig $QUICK --n 8,9 --kernel launch-error -o a.json").exit_code,
            4);
  const std::vector<Row> before = shell_.rows_in("a.json");
  EXPECT_EQ(shell_.run("gemmflops_rig $QUICK --n 9 --kernel launch-error,blas -o a.json --resume")
                .exit_code,
            4);
  std::vector<Row> after = shell_.rows_in("a.json");
  EXPECT_EQ(after.back().kernel, "blas");
  after.pop_back();
  EXPECT_TRUE(after == before);
  EXPECT_EQ(measure_with("--n 9 -o a.json --resume").exit_code, 0);
  EXPECT_EQ(shell_.rows_in("a.json").size(), 3U);
  EXPECT_EQ(measure_with("--n 9 -o a.html --resume").exit_code, 2);
}

TEST_F(Files, AFullDiskKeepsWholeRows) {
  const Finished run =
      shell_.run("ulimit -f 4; gemmflops $QUICK --kernel blas --n 8:40 -o a.json >/dev/null");
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_TRUE(contains(run.err, "can't write a.json"));
  EXPECT_GE(shell_.rows_in("a.json.partial.jsonl").size(), 2U);
  EXPECT_EQ(measure_with("--n 8 >/dev/full").exit_code, 3);
}

TEST_F(Files, AClosedPipeEndsTheRunQuietly) {
  const Finished run = shell_.run(
      "set -o pipefail; gemmflops $QUICK --kernel blas --n 1:100000 --format jsonl | head -1");
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.rows().size(), 1U);
  EXPECT_FALSE(contains(run.err, "write"));
}

TEST(ShapeFile, AValueGoesWithItsOwnDtypeAndLayoutWhenAFlagChangesThose) {
  const Shell shell;
  shell.write("own.csv",
              "m,n,k,dtype,out_dtype,scale,calls\n8,8,8,fp32,fp32,,1\n9,8,8,fp8,,row,2\n9,8,8,fp8,,"
              "block,3\n");
  const Finished run = shell.run("gemmflops --shapes own.csv --dtype bf16 --dry-run");
  EXPECT_TRUE(contains(run.out, "bf16 nn 8×8×8, calls 1") &&
              contains(run.out, "bf16 nn 9×8×8, calls 5"))
      << run.out << run.err;
  shell.write("turned.csv", "m,n,k,layout,lda,ldb\n8,99,8,nt,9,9\n");
  EXPECT_TRUE(contains(shell.run("gemmflops --shapes turned.csv --layout nn --dry-run").out,
                       "nn 8×99×8, lda 9  "));
  shell.write("bare.csv", "m,n,k,epilogue\n8,8,8,bias\n");
  EXPECT_TRUE(contains(shell.run("gemmflops --shapes bare.csv --dtype int8 --dry-run").err,
                       "--epilogue bias applies to no case"));
}

}  // namespace
}  // namespace gemmflops::test
