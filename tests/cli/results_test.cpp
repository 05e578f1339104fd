// From a list of shapes to a report and a verdict.
#include <algorithm>

#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/json.hpp"

namespace gemmflops::test {
namespace {

TEST(Sweep, ASuiteFindsItsShapeFileAndFlagsOverrideItsColumns) {
  const Shell shell;
  shell.write("suites/s.json",
              R"({"description": "What it is for", "shapes": "s.csv", "kernel": "blas"})");
  shell.write("suites/s.csv",
              "\xef\xbb\xbfm,n,k,dtype,label,calls\r\n8,9,10,bf16,first,3\r\n5,6,7,,,1\r\n8,9,10,"
              "fp16,first,4\r\n");
  const Finished run =
      shell.run("gemmflops $QUICK --config suites/s.json --dtype fp64 -o a.csv -o a.html -o a.svg");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(contains(run.out, "What it is for") && contains(run.out, "By share") &&
              contains(run.out, "\nBest fp64"));
  const Row row = shell.rows_in("a.csv").at(0);
  EXPECT_TRUE(row.ok() && row.dtype == "fp64" && row.label == "first" && row.calls == 7 &&
              row.k == 10)
      << show(row);
  EXPECT_TRUE(shell.read("a.html").starts_with("<!DOCTYPE") &&
              shell.read("a.svg").starts_with("<svg"));
  EXPECT_TRUE(contains(shell.run("gemmflops --shapes a.csv -o ./a.csv").err,
                       "the cases come from that file"));
  const Finished again = shell.run("gemmflops $QUICK --shapes <(cat a.csv) --kernel blas --json");
  EXPECT_EQ(key_of(again.rows().at(0)), key_of(row));
}

TEST(Sweep, ABadFileIsNamedBeforeAnythingRuns) {
  const Shell shell;
  shell.write("s.csv", "m,n,k\n1,1,1\n1,x,1\n");
  for (const auto& [flags, cause] : {std::pair{"--shapes s.csv", "s.csv: line 3: column n"},
                                     {"--shapes none.csv", "No such file"},
                                     {"--shapes .", "directory"},
                                     {"--shapes /dev/zero", "not UTF-8"},
                                     {"--config lmm", "llm"},
                                     {"--shapes <(head -2 s.csv) --n 4", "can't be combined"},
                                     {"--shard 4/4", "0 to N-1"},
                                     {"--sustain 1s --once", "can't be combined"}}) {
    const Finished run = shell.run(std::string("gemmflops -o out.csv ") + flags);
    EXPECT_TRUE(run.exit_code == 2 && contains(run.err, cause) && !shell.exists("out.csv"))
        << flags << run.err;
  }
}

TEST(Sweep, ADryRunNeedsNoDeviceAndWritesNothing) {
  const Shell shell;
  const Finished run = shell.run("gemmflops --config dtypes --dry-run --json -o new/a.csv");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  const Json first = Json::parse(run.out).at(0);
  EXPECT_TRUE(first["memory_bytes"] == 3 * 4096 * 4096 * 8 && first["estimated_s"] > 0) << first;
  EXPECT_FALSE(shell.exists("new"));
}

TEST(Report, MergesWhatALoopWroteIntoOneDocument) {
  const Shell shell;
  const Finished run = shell.run(R"(
    for n in 8 9; do gemmflops $QUICK --n $n --kernel blas --label '=<b>,' --json; done >all.json
    gemmflops report all.json -o all.csv && gemmflops report all.csv - --json <all.json)");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(Json::parse(run.out).size(), 4U);
  EXPECT_TRUE(shell.rows_in("all.csv") == shell.rows_in("all.json"));
}

TEST(Report, SaysWhatItLeavesOutAndNeverWritesOverIt) {
  const Shell shell;
  shell.write("a.csv", "status,schema,mine\nok,1,x\n");
  EXPECT_TRUE(contains(shell.run("gemmflops report a.csv").err, "'mine'"));
  EXPECT_EQ(shell.run("gemmflops report a.csv -o a.csv").exit_code, 2);
  EXPECT_TRUE(contains(shell.read("a.csv"), "mine"));
}

TEST(Report, EveryReaderNamesAFileWhoseFiguresWereChanged) {
  const Shell shell;
  Row row = measured_row();
  row.gflops = 50000;
  row.peak_pct = 74.73;
  row.time_ms = 0.0501;
  shell.write("edited.json", written({row}, Format::kJson));
  row.gflops = 42863950;
  shell.write("german.csv", written({row}, Format::kCsv));
  for (const std::string command : {"report $f", "compare $f $f", "check $f",
                                    "$QUICK --n 8 -o $f --append", "$QUICK --n 8 -o $f --resume"}) {
    const Finished edited = shell.run("f=edited.json; gemmflops " + command);
    EXPECT_TRUE(edited.exit_code == 0 &&
                contains(edited.err, "edited.json: line 2: gflops is 50000"))
        << command << edited.err;
    const Finished german = shell.run("f=german.csv; gemmflops " + command + " 2>&1");
    EXPECT_TRUE(german.exit_code != 0 && contains(german.out, "german.csv") &&
                contains(german.out, "line 2: gflops") && contains(german.out, "English"))
        << command << german.out;
  }
}

TEST(Compare, ItsExitCodeGatesAndItsWordsNameTheRow) {
  const Shell shell;
  Row row = measured_row();
  shell.write("old.csv", written({row}, Format::kCsv));
  row.time_ms = 0.055;
  row.driver = "600.1";
  shell.write("new.json", written({row}, Format::kJson));
  EXPECT_EQ(shell.run("gemmflops compare new.json old.csv --strict").exit_code, 0);
  EXPECT_EQ(shell.run("gemmflops compare old.csv new.json --tolerance 15%").exit_code, 0);
  const Finished run = shell.run("gemmflops compare old.csv new.json");
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(contains(run.out, "slower: tuned on fp32 nn 1024×2048×512") &&
              contains(run.out, "driver differs"))
      << run.out;
  EXPECT_EQ(
      Json::parse(shell.run("gemmflops compare old.csv new.json --json").out)["rows"][0]["verdict"],
      "slower");
  EXPECT_EQ(shell.run("gemmflops compare <(head -2 new.json) new.json").exit_code, 2);
  EXPECT_EQ(shell.run("gemmflops compare old.csv none.json").exit_code, 2);
}

TEST(Explaining, DeviceAndPrecisionWorkWithoutAGpu) {
  const Shell shell;
  const Json cpu =
      Json::parse(shell.run("CUDA_VISIBLE_DEVICES= gemmflops device --json").out).at(0);
  EXPECT_TRUE(cpu["device"] == "cpu" && cpu["peaks"][1]["peak_gflops"] > 0) << cpu;
  const Finished root = shell.run("gemmflops precision --device cpu sqrt 1234567891 -4");
  for (const char* part :
       {"35136.41796875", "35136.41830067487", "doesn't fit a float", "sqrt(-4) = nan"})
    EXPECT_TRUE(contains(root.out, part));
  for (const char* words : {"tan 1", "exp one", "exp nan"}) {
    const Finished run = shell.run(std::string("gemmflops precision ") + words);
    EXPECT_TRUE(run.exit_code == 2 && contains(run.err, "sqrt, rsqrt, exp")) << run.err;
  }
  EXPECT_EQ(shell.run("gemmflops precision div 1").exit_code, 2);
}

}  // namespace
}  // namespace gemmflops::test
