#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

/// Declines every case, with its macros for the reason. The table is one that all builds would
/// share if they could.
constexpr const char* kTeller = R"(#include <gemmflops_plugin.h>
#include "more.h"
#define QUOTE(x) #x
#define TEXT(x) QUOTE(x)
static_assert(A != 3, "three is too many");
inline const char* told = TEXT(A) " " TEXT(B) MORE;
const gemmflops_kernel gemmflops_plugin = {
    2, GEMMFLOPS_CPU, [](const gemmflops_problem*) { return told; }, nullptr,
    [](const gemmflops_problem*, const gemmflops_operands*) { return told; }};
)";

class Defines : public ::testing::Test {
 protected:
  Defines() {
    shell_.write("teller.cpp", kTeller);
    shell_.write("more.h", "#define MORE \"\"");
    shell_.write("counting", R"(#!/bin/sh
      case "$*" in *-shared*) echo >>compiled;; esac
      exec c++ "$@")");
  }

  [[nodiscard]] Finished sweep(const std::string& flags) const {
    return shell_.run(
        "chmod +x counting; CXX=./counting gemmflops $QUICK --n 8 --json --plugin teller.cpp " +
        flags);
  }

  Shell shell_;
};

TEST_F(Defines, EachCombinationHasItsOwnRowAndOneThatFailsItsReason) {
  const Finished run = sweep("--define A=1:3 --define 'B=$(x) y,std::size_t' --define A=2");
  EXPECT_EQ(run.exit_code, 4) << run.err;
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 7U);
  EXPECT_TRUE(rows[0].kernel == "teller[A=1,B=$(x) y]" && rows[0].reason == "1 $(x) y");
  EXPECT_TRUE(rows[3].kernel == "teller[A=2,B=std::size_t]" && rows[3].reason == "2 std::size_t");
  EXPECT_NE(rows[0].plugin_digest, rows[1].plugin_digest);
  EXPECT_TRUE(failed_as(rows[4], status::kError, "three is too many"));
  EXPECT_TRUE(rows[6].ok());
  EXPECT_EQ(sweep("--define A=3").exit_code, 2);
}

TEST_F(Defines, ABuildIsReusedUntilWhatItIsMadeFromChanges) {
  const auto compiled = [&] { return shell_.read("compiled").size(); };
  const Row first = sweep("--define A=1,2").rows().at(1);
  EXPECT_EQ(compiled(), 2U);
  const Row again = sweep("--define A=2,4").rows().at(0);
  EXPECT_EQ(compiled(), 3U);
  EXPECT_TRUE(again.reason == "2 B" && again.plugin_digest == first.plugin_digest);
  shell_.write("more.h", "#define MORE \"!\"");
  EXPECT_EQ(sweep("--define A=2").rows().at(0).reason, "2 B!");
  EXPECT_EQ(sweep("--define A=2 --plugin-flag=-DB=5").rows().at(0).reason, "2 5!");
}

TEST_F(Defines, AValueThatWouldChangeNothingIsNotPassedOver) {
  EXPECT_TRUE(contains(sweep("--define A=1 --define TYPO=1").err, "never mentions TYPO"));
  const Finished overridden = sweep("--define A=1 --define MORE=2");
  EXPECT_TRUE(overridden.exit_code == 2 && contains(overridden.err, "under #ifndef MORE"))
      << overridden.err;
  EXPECT_TRUE(contains(shell_.run("gemmflops --define A=1").err, "needs a plugin"));
}

TEST_F(Defines, BadOnesAreRefusedBeforeAnythingIsBuilt) {
  for (const auto& [flags, message] : {std::pair{"A", "such as TILE="},
                                       {"1A=2", "such as TILE="},
                                       {"A=1,,2", "empty"},
                                       {"A=1,B=2", "of its own"},
                                       {"'A=1\\'", "backslash"},
                                       {"A=1:100000", "more than 1000"},
                                       {"A=1:40 --define B=1:40", "more than 1000"}}) {
    const Finished run = sweep(std::string("--define ") + flags);
    EXPECT_TRUE(run.exit_code == 2 && contains(run.err, message)) << flags << run.err;
  }
  EXPECT_FALSE(shell_.exists("compiled"));
}

TEST_F(Defines, TheStartersBestIsNamed) {
  const Finished run = shell_.run(
      "gemmflops $QUICK --shape 9x70x20 -o rows.json --define TILE=1,64 --plugin "
      "'" GEMMFLOPS_SOURCE_DIR "/docs/examples/my_kernel.cpp'");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const std::vector<Row> rows = shell_.rows_in("rows.json");
  const Row& best = rows.at(rows.at(1).gflops > rows.at(0).gflops ? 1 : 0);
  EXPECT_TRUE(contains(
      run.out, "Best of 2 combinations on fp32 nn 9×70×20: " + best.kernel.value_or("?") + ','))
      << run.out;
}

}  // namespace
}  // namespace gemmflops::test
