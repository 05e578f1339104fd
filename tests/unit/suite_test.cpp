#include <algorithm>

#include "core/embedded.hpp"
#include "kernels/vendor.hpp"
#include "plan/plan.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"

namespace gemmflops::test {
namespace {

using Lines = std::vector<std::string>;

std::vector<Case> cases_of(std::string_view text, const Request& flags = {}) {
  Suite suite = parse_suite(text, {});
  suite.name = "s.json";
  Catalogue catalogue{{kVendor, kVendorBest}, {}, {"cublas"}, 4096};
  for (const Kernel& kernel : all_kernels()) catalogue.known_kernels.emplace_back(kernel.name);
  return make_plan(flags, catalogue, suite).cases;
}

Lines planned(std::string_view text, const Request& flags = {}) {
  Lines lines;
  for (const Case& job : cases_of(text, flags)) lines.push_back(case_in_words(asked_row(job, {})));
  return lines;
}

std::string refusal(std::string_view text) {
  return refusal_of([&] { cases_of(text); });
}

constexpr const char* kSuite = R"({"dtype": "bf16", "k": 64, "once": true, // A comment.
  "cases": [{"n": [8, "16:32:x2"], "m": 2.0}, {"shape": "1x2x3", "dtype": ["int8"], "label": 7}]})";

TEST(Suite, CasesInheritTheRest) {
  EXPECT_EQ(planned(kSuite),
            (Lines{"bf16 nn 2×8×64", "bf16 nn 2×16×64", "bf16 nn 2×32×64", "7: int8 nt 1×2×3"}));
  EXPECT_TRUE(cases_of(kSuite).at(3).method->once);
}

TEST(Suite, FlagsOverrideIt) {
  Request flags;
  flags.axes["n"] = {"5"};
  flags.axes["dtype"] = {"fp64"};
  flags.samples = "3";
  EXPECT_EQ(planned(kSuite, flags), (Lines{"fp64 nn 2×5×64", "7: fp64 nn 1×5×3"}));
  EXPECT_FALSE(cases_of(kSuite, flags).at(0).method->once);
  flags.axes.erase("n");
  flags.shape = {"9x9x9"};
  flags.axes["label"] = {"x"};
  EXPECT_EQ(planned(kSuite, flags), Lines{"x: fp64 nn 9×9×9"});
}

TEST(Suite, CasesThatDifferOnlyInMethodBothRun) {
  EXPECT_EQ(cases_of(R"({"cases": [{"samples": 2}, {"verify": "full"}, {"samples": 2}]})").size(),
            2U);
}

TEST(Suite, MistakesAreNamed) {
  EXPECT_TRUE(contains(refusal(R"({"dtpye": 1})"), "the nearest is 'dtype'"));
  EXPECT_TRUE(contains(refusal(R"({"cases": [{}, {"max_time": 1}]})"),
                       "case 2: 'max_time' is not a key of a suite; the nearest is 'max-time'"));
  EXPECT_TRUE(contains(refusal(R"({"cases": [{"n": 0}]})"), "s.json: case 1: --n 0"));
  for (const char* key : {"plugin", "plugin-flag", "output"}) {
    EXPECT_TRUE(contains(refusal("{\"" + std::string(key) + "\": \"x\"}"),
                         "only be given on the command line"));
  }
  EXPECT_TRUE(contains(refusal(R"({"cases": [{"device": 0}]})"), "whole run"));
  EXPECT_TRUE(contains(refusal(R"({"n": 1, "n": 2})"), "twice"));
  EXPECT_TRUE(contains(refusal(R"({"once": "yes"})"), "true or false"));
  EXPECT_TRUE(contains(refusal("{\n\"n\": 1,\n}"), "line 3"));
  EXPECT_TRUE(contains(refusal(std::string(100000, '[')), "too deeply"));
  EXPECT_TRUE(
      contains(refusal(R"({"cases": [{"n": 1}, {"m": "1:1000", "n": "1:1000"}]})"), "limit"));
}

TEST(Suite, DamagedOnesAreRefusedOrPlanned) {
  std::mt19937 random(12);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    refusal_of([&] {
      const std::vector<Case> cases = cases_of(mutated(kSuite, random));
      EXPECT_TRUE(!cases.empty() && std::ranges::all_of(cases, [](const Case& job) {
        return job.problem.flop() >= 2;
      }));
      ++accepted;
    });
  }
  EXPECT_GT(accepted, 100);
}

TEST(Suite, ShippedOnesPlanAndSayWhatTheyAreFor) {
  EXPECT_EQ(
      shipped_suite_names(),
      "cliffs, dtypes, llm, node-check, peak, quick, squares, todays-products, versus-cublas");
  for (const EmbeddedFile& suite : shipped_suites()) {
    EXPECT_FALSE(cases_of(suite.text).empty());
    EXPECT_TRUE(parse_suite(suite.text, {}).description) << suite.name;
  }
}

}  // namespace
}  // namespace gemmflops::test
