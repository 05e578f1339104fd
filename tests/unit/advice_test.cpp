#include <fmt/format.h>

#include <functional>

#include "plan/plan.hpp"
#include "report/result_tables.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

Plan plan_for(Request flags, bool advise = true) {
  flags.advise = advise;
  flags.axes.try_emplace("dtype", Request::List{"bf16"});
  Catalogue catalogue{{"a"}, {"a"}, {"a"}, 8, {"a"}};
  catalogue.processors = 132;
  return make_plan(flags, catalogue);
}

Request shape(const char* text) {
  Request flags;
  flags.shape = {text};
  return flags;
}

std::string shapes_of(const Plan& plan) {
  std::string text;
  for (const Case& job : plan.cases) text += shape_in_words(asked_row(job, {})) + ' ';
  return text;
}

/// At 100 TFLOPS over `slowness`, and through a file.
std::vector<Table> advice_on(const Plan& plan,
                             const std::function<double(const Problem&)>& slowness) {
  std::vector<Row> rows;
  for (const Case& job : plan.cases) {
    Row& row = rows.emplace_back(row_for(job, "a"));
    row.status = status::kOk;
    row.time_ms = job.problem.flop() / 1e11 * slowness(job.problem);
  }
  return advice_tables(read_rows(written(rows, Format::kCsv)));
}

TEST(Advice, NamesAModelsOwnKeyWithAllTheProductsThatItChanges) {
  const Shell shell;
  shell.write("config.json", R"({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12,
                                 "vocab_size": 50257})");
  Request flags;
  flags.model = shell.folder();
  flags.tokens = {"2048"};
  flags.train = true;
  const auto tables = advice_on(
      plan_for(flags), [](const Problem& p) { return (p.m | p.n | p.k) % 8 == 0 ? 1 : 8; });
  ASSERT_EQ(tables.size(), 1U);
  EXPECT_EQ(tables[0].case_columns.at(0).cells,
            std::vector<std::string>{"vocab_size 50257 → 50304"});
  const double saved = 3 * 2.0 * 2048 * 768 * (8 * 50257 - 50304) / 1e11;
  EXPECT_EQ(tables[0].result_columns.at(0).cells[0], figure(saved));
  EXPECT_EQ(tables[0].result_columns.at(1).cells[0], "68.6%");
  EXPECT_EQ(tables[0].result_columns.at(2).cells[0], "3");
}

TEST(Advice, TriesAlignmentWholeTilesAndWholeWaves) {
  EXPECT_EQ(shapes_of(plan_for(shape("1x13x256"))), "1×13×256 1×16×256 ");
  EXPECT_EQ(shapes_of(plan_for(shape("16x4097x256"))),
            "16×4097×256 16×4224×256 16×4352×256 16×4160×256 ");
  // 4 × 34 tiles, for 132 SMs.
  EXPECT_EQ(shapes_of(plan_for(shape("512x8704x256"))), "512×8704×256 512×8448×256 ");
}

TEST(Advice, DoingLessWorkIsNoGainByItself) {
  const Plan plan = plan_for(shape("512x8704x256"));
  EXPECT_TRUE(
      contains(advice_on(plan, [](const Problem&) { return 1; }).at(0).heading.at(1), "None of 1"));
  EXPECT_EQ(advice_on(plan, [](const Problem& p) { return p.n > 8448 ? 2 : 1; })
                .at(0)
                .case_columns.at(0)
                .cells.at(0),
            "size 8704 → 8448 (smaller)");
}

TEST(Advice, IsSuggestedForMisalignedCasesAlone) {
  const std::string notice = plan_for(shape("8x50257x64"), false).notices.at(0);
  EXPECT_TRUE(contains(notice, "8×50257×64") && contains(notice, "--advise"));
  EXPECT_TRUE(plan_for(shape("7x50264x64"), false).notices.empty());
  EXPECT_TRUE(contains(plan_for(shape("16x256x256")).notices.at(0), "nothing to try"));
}

}  // namespace
}  // namespace gemmflops::test
