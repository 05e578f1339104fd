// What must hold of every axis, however many there are.
#include "core/axes.hpp"

#include <fmt/format.h>

#include <map>

#include "plan/plan.hpp"
#include "plan/read/shape_list.hpp"
#include "report/chart/series.hpp"
#include "report/result_tables.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

/// A value other than the default, by flag.
const std::map<std::string, std::string> kOthers{{"dtype", "fp64"},
                                                 {"layout", "tn"},
                                                 {"m", "3"},
                                                 {"n", "5"},
                                                 {"k", "7"},
                                                 {"batch", "2"},
                                                 {"alpha", "0.5"},
                                                 {"beta", "-2"},
                                                 {"fill", "zeros"},
                                                 {"seed", "9"},
                                                 {"cache", "warm"},
                                                 {"label", "x, y"},
                                                 {"epilogue", "bias-gelu"},
                                                 {"out-dtype", "fp32"},
                                                 {"scale", "row"},
                                                 {"lda", "70"},
                                                 {"ldb", "71"},
                                                 {"ldc", "72"},
                                                 {"experts", "6"},
                                                 {"routing", "even"}};

/// What a case needs for the axis to apply.
const std::map<std::string, std::string> kSettings{{"out-dtype", R"("dtype": "bf16")"},
                                                   {"scale", R"("dtype": "fp8")"},
                                                   {"routing", R"("experts": 2)"}};

std::vector<Row> planned(const std::string& suite) {
  std::vector<Row> rows;
  for (const Case& job : make_plan({}, {{"a"}, {"a"}, {"a"}, 64}, parse_suite(suite, {})).cases) {
    Row& row = rows.emplace_back(row_for(job, "a"));
    row.status = status::kOk;
    row.gflops = 1;
  }
  return rows;
}

TEST(Axes, EachGoesFromASuiteToTheRowItsKeyItsWordsAndBackThroughAShapeFile) {
  ASSERT_EQ(axes().size(), kOthers.size());
  for (const auto& [flag, value] : kOthers) {
    SCOPED_TRACE(flag);
    const std::string setting = kSettings.contains(flag) ? kSettings.at(flag) : R"("kernel": "a")";
    const Row usual = planned("{" + setting + "}").at(0);
    const Row row = planned(fmt::format(R"({{{}, "{}": "{}"}})", setting, flag, value)).at(0);
    EXPECT_EQ(find_axis(flag)->field->text(row), value);
    EXPECT_NE(case_key_of(row), case_key_of(usual));
    EXPECT_NE(asked_json(row), asked_json(usual));
    EXPECT_TRUE(contains(case_in_words(row), value));
    EXPECT_TRUE(
        contains(written({usual, row}, Format::kMarkdown),
                 find_axis(flag)->role == Axis::kExtent ? "| m×n×k |" : "| " + flag + " |"));

    Case again = read_shape_table(written({row}, Format::kCsv)).cases.at(0).job;
    again.method = std::make_shared<Method>();
    EXPECT_EQ(key_of(asked_row(again, "a")), key_of(row));
  }
}

std::string planned_in_words(const std::string& suite) {
  std::string words;
  for (const Row& row : planned(suite))
    words += replace_all(case_in_words(row), " 64×64×64", "") + '|';
  return words;
}

TEST(Axes, OneThatDoesNotApplyTakesItsDefaultWithoutADuplicate) {
  EXPECT_EQ(planned_in_words(R"({"dtype": "bf16,fp8", "scale": "row,block"})"),
            "bf16 nn|fp8 nt, scale row|fp8 nt, scale block|");
  EXPECT_EQ(planned_in_words(R"({"dtype": "int8,fp64", "epilogue": "relu,none"})"),
            "int8 nt|fp64 nn, epilogue relu|fp64 nn|");
  EXPECT_EQ(planned_in_words(R"({"dtype": "fp32,bf16,e5m2", "out-dtype": "half,float32"})"),
            "fp32 nn|bf16 nn|bf16 nn, out-dtype fp32|fp8-e5m2 nt, out-dtype fp16|"
            "fp8-e5m2 nt, out-dtype fp32|");
  EXPECT_EQ(planned_in_words(R"({"experts": "1,4", "routing": "even,skewed"})"),
            "fp32 nn|fp32 nn, experts 4, routing even|fp32 nn, experts 4, routing skewed|");
  EXPECT_EQ(planned_in_words(R"({"scale": "row", "cases": [{"dtype": "bf16"}, {"dtype": "fp8"}]})"),
            "bf16 nn|fp8 nt, scale row|");
}

TEST(Axes, WhatMakesNoSenseIsRefusedByName) {
  for (const auto& [suite, words] : std::map<std::string, std::string>{
           {R"({"scale": "none,row"})", "--scale row applies to no case"},
           {R"({"dtype": "int8", "epilogue": "bias"})", "--epilogue bias applies to no case"},
           {R"({"dtype": "bf16", "out-dtype": "fp32,fp16"})",
            "--out-dtype fp16 applies to no case"},
           {R"({"routing": "random"})", "--routing random applies to no case"},
           {R"({"out-dtype": "fp8"})", "--out-dtype fp8: 'fp8' is unknown"},
           {R"({"epilogue": "silu"})", "--epilogue silu: 'silu' is unknown"},
           {R"({"experts": 65537})", "--experts 65537: a case has at most 65536"},
           {R"({"experts": 0})", "--experts 0"},
           {R"({"experts": 2, "batch": 3})", "--experts 2 can't be combined with --batch 3"},
           {R"({"lda": 63})", "--lda 63 is shorter than a stored row of A, which has 64"},
           {R"({"ldb": 64, "k": 65, "layout": "nt"})", "--ldb 64 is shorter"},
           {R"({"ldc": 63, "m": 1})", "--ldc 63 is shorter"}}) {
    EXPECT_TRUE(contains(refusal_of([text = suite] { planned(text); }), words));
  }
}

TEST(Axes, TheDtypesOwnOutputIsNoOutputTypeAndRoutingFollowsTheSeed) {
  const Suite suite =
      parse_suite(R"({"dtype": "bf16", "out-dtype": "bf16", "experts": 2, "seed": 7})", {});
  const Problem problem = make_plan({}, {{"a"}, {"a"}, {"a"}, 64}, suite).cases.at(0).problem;
  EXPECT_FALSE(problem.output);
  EXPECT_EQ(problem.routing_seed, 7U);
}

TEST(Axes, DefaultsThatFollowTheDtypeAddNoColumnAndNoWordToALinesName) {
  const std::vector<Row> rows = planned(R"({"dtype": "fp32,fp8", "scale": "row"})");
  EXPECT_FALSE(contains(written(rows, Format::kMarkdown), "out-dtype"));
  std::vector<std::string> names;
  for (const Series& series : series_of(rows)) names.push_back(series.name);
  EXPECT_EQ(names, (std::vector<std::string>{"a fp32", "a fp8, scale row"}));
}

TEST(Axes, MisalignmentIsExplainedByTheStridesAndTheOutputType) {
  const auto explained = [](const std::string& suite) {
    const std::vector<std::string> lines = explain_gap(planned(suite).at(0));
    return lines.empty() ? "" : lines.back();
  };
  EXPECT_EQ(explained(R"({"dtype": "bf16", "k": 63, "lda": 64})"), "");
  EXPECT_EQ(
      explained(R"({"dtype": "bf16", "layout": "nt", "n": 68, "k": 64, "out-dtype": "fp32"})"), "");
  EXPECT_TRUE(contains(explained(R"({"dtype": "bf16", "lda": 65})"), "aligned with --lda 72."));
}

TEST(Axes, KindsVarySlowestThenShapesThenTheRest) {
  std::string order;
  for (const Row& row :
       planned(R"({"cache": "warm,cold", "shape": "1x1x1,2x2x2", "dtype": "fp32,int8"})"))
    order += case_in_words(row) + '|';
  EXPECT_EQ(order,
            "fp32 nn 1×1×1, cache warm|fp32 nn 1×1×1|fp32 nn 2×2×2, cache warm|fp32 nn 2×2×2|"
            "int8 nt 1×1×1, cache warm|int8 nt 1×1×1|int8 nt 2×2×2, cache warm|int8 nt 2×2×2|");
}

TEST(Axes, ThoseThatChangeTheWorkDivideAChartsLines) {
  const std::vector<Row> rows = planned(
      R"({"cases": [{"n": "1,2", "batch": "1,2"}, {"seed": 2}, {"beta": 1, "fill": "zeros"}]})");
  std::vector<std::string> names;
  for (const Series& series : series_of(rows)) names.push_back(series.name);
  EXPECT_EQ(names, (std::vector<std::string>{"a fp32, beta 0, normal", "a fp32, beta 1, zeros"}));
}

TEST(Axes, OneThatIsNoListTakesItsLastValueAndNoArray) {
  Request flags;
  flags.axes["alpha"] = {"2", "3"};
  const std::vector<Case> cases = make_plan(flags, {{"a"}, {"a"}, {"a"}, 64}).cases;
  EXPECT_TRUE(cases.size() == 1 && cases[0].problem.alpha == 3);
  EXPECT_TRUE(contains(refusal_of([] { planned(R"({"alpha": [2, 3]})"); }), "not a JSON array"));
}

}  // namespace
}  // namespace gemmflops::test
