// What must hold of every axis, however many there are.
#include "core/axes.hpp"

#include <fmt/format.h>

#include <map>

#include "plan/plan.hpp"
#include "plan/read/shape_list.hpp"
#include "report/chart/series.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"

namespace gemmflops::test {
namespace {

/// A value other than the default, by flag.
const std::map<std::string, std::string> kOthers{
    {"dtype", "fp64"}, {"layout", "tn"}, {"m", "3"},        {"n", "5"},
    {"k", "7"},        {"batch", "2"},   {"alpha", "0.5"},  {"beta", "-2"},
    {"fill", "zeros"}, {"seed", "9"},    {"cache", "warm"}, {"label", "x, y"}};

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
  const Row usual = planned("{}").at(0);
  for (const auto& [flag, value] : kOthers) {
    SCOPED_TRACE(flag);
    const Row row = planned(fmt::format(R"({{"{}": "{}"}})", flag, value)).at(0);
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
