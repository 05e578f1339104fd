#include <algorithm>

#include "plan/plan.hpp"
#include "report/result_tables.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

/// The planned cases of a shape file, each call at 1 ms, or half of that in fp8.
std::vector<Row> rows_of(const std::string& shapes, Request flags) {
  const Shell shell;
  shell.write("shapes.csv", shapes);
  flags.shapes = {shell.folder() / "shapes.csv"};
  std::vector<Row> rows;
  for (const Case& job : make_plan(flags, {{"a"}, {"a"}, {"a"}, 8}).cases) {
    Row& row = rows.emplace_back(asked_row(job, "a"));
    row.status = status::kOk;
    row.time_ms = row.dtype == "fp8" ? 0.5 : 1;
  }
  return rows;
}

TEST(Ranking, AlternativesAreRankedApartAndSetSideBySide) {
  Request flags;
  flags.axes = {{"dtype", {"bf16,fp8"}}, {"scale", {"row,block"}}};
  const auto tables = time_rankings(rows_of("m,n,k,calls\n16,32,64,3\n32,32,64,5\n", flags));
  ASSERT_EQ(tables.size(), 4U);
  EXPECT_TRUE(contains(tables[0].heading[0], ": dtype bf16, on"));
  EXPECT_TRUE(contains(tables[0].heading[1], "take 8.000 ms"));
  EXPECT_TRUE(contains(tables[2].heading[0], ": dtype fp8, scale block, on"));
  EXPECT_TRUE(contains(tables[2].heading[1], "take 4.000 ms"));
  const Column& fp8 = tables[3].result_columns.at(1);
  EXPECT_EQ(fp8.title, "fp8 row");
  EXPECT_EQ(fp8.cells, (std::vector<std::string>{"1.500", "2.500", "4.000", "2.00×"}));
  EXPECT_TRUE(contains(tables[3].closing.at(0), "10% slower"));
}

TEST(Ranking, AProgramsOwnTypesAddUpAndCountInEveryScenario) {
  const std::string mixed = "m,n,k,calls,dtype\n16,32,64,3,bf16\n32,32,64,4,fp8\n";
  EXPECT_EQ(time_rankings(rows_of(mixed, {})).size(), 1U);
  Request flags;
  flags.axes = {{"scale", {"none,row"}}};
  const auto tables = time_rankings(rows_of(mixed, flags));
  ASSERT_EQ(tables.size(), 3U);
  for (const std::size_t i : {0U, 1U}) EXPECT_TRUE(contains(tables[i].heading[1], "take 5.000 ms"));
}

TEST(Ranking, HoldsEachProductAgainstTheLimitThatBindsItWithin100Columns) {
  std::vector<Row> rows = rows_of("label,m,n,k,calls,experts\n" + std::string(200, 'x') +
                                      ",128,1536,2048,100,128\nsmall,1,2,3,10,1\nlost,4,5,6,1,1\n",
                                  {});
  rows[0].bound = "memory";
  rows[0].peak_pct = 0.8;
  rows[0].gbytes_per_s = 860;
  rows[0].peak_gbytes_per_s = 1000;
  rows[1].bound = "launch";
  rows[1].launch_floor_ms = 0.5;
  rows[2].time_ms.reset();
  const std::string text = table_as_text(time_rankings(rows).at(0));
  for (const char* part : {"86% memory     14.00", "50% launch     5.000", "19.00 ms, or 17%",
                           "x…  128×1536×2048 experts 128", "lacks 1 untimed product"})
    EXPECT_TRUE(contains(text, part));
  for (const std::string_view line : split(text, '\n'))
    EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 100);
}

TEST(Ranking, SaysThatCublasRunsExpertsOneByOne) {
  const auto warns = [](const char* experts, const char* kernel) {
    std::vector<Row> rows = rows_of(std::string("m,n,k,calls,experts\n64,8,8,2,") + experts, {});
    rows.at(0).kernel = kernel;
    return bool(contains(table_as_text(time_rankings(rows).at(0)), "a call for each expert"));
  };
  EXPECT_TRUE(warns("4", "cublas"));
  EXPECT_FALSE(warns("4", "tuned") || warns("1", "cublas"));
}

}  // namespace
}  // namespace gemmflops::test
