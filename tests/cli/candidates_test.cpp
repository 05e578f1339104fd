// Names such as "tuned:3" and "tuned:all", with the planted `picks` on a scripted GPU.
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class CandidateNames : public ::testing::Test {
 protected:
  [[nodiscard]] Finished run(const std::string& flags) const {
    return shell_.run("RIG_CLOCK_MHZ=1980 gemmflops_rig --device 0 --samples 2 --json " + flags);
  }

  static std::string summary(const std::vector<Row>& rows) {
    std::string text;
    for (const Row& row : rows)
      text +=
          row.kernel.value_or("") + ' ' + (row.ok() ? row.variant : row.status).value_or("") + '|';
    return text;
  }

  Shell shell_;
};

TEST_F(CandidateNames, AllGivesARowForEachAndOneOfThemCanBeTheBaseline) {
  const std::vector<Row> rows =
      run("--n 8 --kernel picks,Picks:ALL,picks:03 --baseline picks:2").rows();
  ASSERT_EQ(summary(rows), "picks planted|picks:1 right|picks:2 naive|picks:3 tiled|");
  for (const Row& row : rows) {
    EXPECT_TRUE(row.baseline == "picks:2" && row.speedup) << show(row);
    EXPECT_EQ(row.candidates, row.kernel == "picks" ? Integer() : Integer(3));
  }
}

TEST_F(CandidateNames, OnePastTheLastIsUnsupportedWithTheCount) {
  const Finished finished = run("--n 8 --kernel picks:3,picks:4");
  EXPECT_EQ(finished.exit_code, 0);
  EXPECT_TRUE(failed_as(finished.rows().at(1), status::kUnsupported, "picks has 3 candidates"));
}

TEST_F(CandidateNames, AFaultCostsOnlyItsOwnRow) {
  const Finished finished = run("--n 13,14,15 --kernel picks:all,picks --max-time 0.1");
  EXPECT_EQ(finished.exit_code, 4);
  const std::vector<Row> rows = finished.rows();
  ASSERT_EQ(summary(rows),
            "picks:all error|picks planted|picks:all unsupported|picks planted|picks:1 right|"
            "picks:2 wrong|picks:3 error|picks:4 error|picks:5 naive|picks planted|");
  EXPECT_TRUE(contains(rows[6].reason, "crashed") && contains(rows[7].reason, "hung"));
}

TEST_F(CandidateNames, ResumingRunsThoseThatAreMissing) {
  const std::string flags = "--n 8,14 -o a.csv --resume --kernel ";
  EXPECT_EQ(run(flags + "picks:2").exit_code, 0);
  EXPECT_TRUE(contains(run(flags + "picks:all --dry-run").out, "picks:1; picks:3"));
  EXPECT_TRUE(contains(run(flags + "picks:all").err, "with 1 row "));
  EXPECT_TRUE(contains(run(flags + "picks:all").err, "with 4 rows"));
  EXPECT_EQ(summary(shell_.rows_in("a.csv")),
            "picks:2 naive|picks:2 unsupported|picks:1 right|picks:3 tiled|picks:all unsupported|");
}

TEST_F(CandidateNames, OthersAreRefused) {
  for (const char* flags :
       {"--kernel picks:0", "--kernel picks:x", "--kernel picks:", "--kernel naive:1",
        "--kernel picks:99999999999999999999", "--baseline picks:all"}) {
    const Finished finished = run(flags);
    EXPECT_TRUE(finished.exit_code == 2 && contains(finished.err, "candidate")) << finished.err;
  }
}

TEST_F(CandidateNames, CublasHasThemAndNamingOneAsksForAGpu) {
  const Finished finished = shell_.run("gemmflops --kernel cublas:all,cublas:2 --dry-run");
  EXPECT_TRUE(contains(finished.out, "cublas:all; cublas:2") && contains(finished.out, "H100"));
}

}  // namespace
}  // namespace gemmflops::test
