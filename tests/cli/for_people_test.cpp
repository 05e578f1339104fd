// Pages in a real browser, and what is inside a workbook.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "results/workbook.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

using Rows = std::vector<Row>;

Rows measured(const std::string& name) {
  return read_result_file(GEMMFLOPS_SOURCE_DIR "/results/" + name).whole();
}

Row sized(Index n, double gflops, const std::string& kernel) {
  Row row = measured_row(kernel.c_str());
  row.n = n;
  row.gflops = gflops;
  row.time_ms = 1e5 / gflops;
  row.gbytes_per_s = gflops / static_cast<double>(1 + n % 900);
  return row;
}

/// Every eighth size is five times as fast.
Rows sawtooth() {
  Rows rows;
  for (Index n = 4000; n < 4200; ++n) rows.push_back(sized(n, n % 8 == 0 ? 6e4 : 1.2e4, "cublas"));
  return rows;
}

/// Two scenarios of products with long names in wide letters, each with a peak of its own.
Rows crowded(int shapes) {
  Rows rows;
  for (int i = 0; i < 30; ++i) {
    Row& row = rows.emplace_back(
        sized(2000000000 + i % shapes, 1e6 + 3e5 * i, fmt::format("{:W>{}}", i % 9, 9 * (i % 9))));
    row.label = fmt::format("{:語>{}}.model.layers.{}", "", i, i);
    row.device_name = fmt::format("NVIDIA RTX PRO 6000 Blackwell Workstation Edition {}", i % 10);
    row.notes = std::string(300, 'm');
    row.peak_gflops = 9e6 + 1e5 * (i % 10);
    row.calls = 1 + i;
    row.scenario = fmt::format("tokens {}", i % 2);
  }
  return rows;
}

TEST(Browser, NoPageOverflowsAndNoWordsOverlap) {
  const Shell shell;
  if (shell.run("command -v chromium-headless-shell").exit_code != 0)
    GTEST_SKIP() << "needs chromium-headless-shell";
  Row failed = measured_row();
  failed.status = status::kUnsupported;
  const std::map<std::string, Rows> pages{
      {"default.html", measured("h200/default.csv")},
      {"cliffs.html", measured("h200/cliffs.csv")},
      {"dtypes.html", measured("h200/versus-cublas.csv")},
      {"random.html", measured("h200/random-shapes.csv")},
      {"sustained.html", measured("h200/sustained.csv")},
      {"cpu.html", measured("epyc/squares.csv")},
      {"sawtooth.html", sawtooth()},
      {"crowded-bars.html", crowded(1)},
      {"crowded-lines.html", crowded(7)},
      {"failed.html", {failed}},
  };
  std::vector<std::string> names;
  for (const auto& [name, rows] : pages)
    shell.write(names.emplace_back(name), written(rows, Format::kHtml));
  shell.write("layout.html", read_file(GEMMFLOPS_SOURCE_DIR "/tests/cli/page_layout.html"));

  // Its sandbox won't start for root, and it opens only these files.
  const Finished run = shell.run(fmt::format(
      "timeout 120 chromium-headless-shell --no-sandbox --disable-background-networking "
      "--allow-file-access-from-files --user-data-dir=profile "
      R"(--dump-dom "file://$PWD/layout.html?{}" | )"
      R"(sed -n '/<pre/,/<.pre>/p' | sed 's/.*<pre[^>]*>//; /<.pre>/d' | LC_ALL=C sort)",
      fmt::join(names, ",")));
  EXPECT_EQ(run.out, fmt::format("{} seen\n", fmt::join(names, " seen\n"))) << run.err;
}

TEST(Workbook, HasNumbersAsNumbersAndTextAsTextUnderAFrozenHeaderWithFilters) {
  const Shell shell;
  const Finished run = shell.run(
      R"(gemmflops $QUICK --n 8,9 --alpha 1.5 --kernel tiled --label '=1+1<b>_x0041_x' -o a.xlsx)");
  if (!can_write_workbooks()) {
    EXPECT_TRUE(run.exit_code == 2 && contains(run.err, "install libxlsxwriter-dev")) << run.err;
    return;
  }
  ASSERT_EQ(shell.run("cmake -E tar xf a.xlsx").exit_code, 0) << run.err;
  const std::string sheet = shell.read("xl/worksheets/sheet1.xml");
  for (const char* part :
       {R"(<pane ySplit="1")", R"(state="frozen")", R"(<autoFilter ref="A1:)", "<t>gflops</t>",
        R"(<c r="I3"><v>1.5</v>)", "<t>=1+1&lt;b&gt;_x005F_x0041_x</t>"}) {
    EXPECT_TRUE(contains(sheet, part));
  }
  EXPECT_FALSE(contains(sheet, "<f>"));
  EXPECT_TRUE(contains(shell.run("gemmflops $QUICK --n 8 -o a.xlsx --append").err, "added to"));
  EXPECT_TRUE(contains(shell.run("gemmflops report a.xlsx").err, "save it as CSV"));
}

TEST(Workbook, IsNeverWrittenCutOff) {
  if (!can_write_workbooks()) GTEST_SKIP() << "needs libxlsxwriter";
  const Shell shell;
  shell.write("a.json", written(sawtooth(), Format::kJson));
  // The packed workbook would fit, but not its sheet.
  const Finished run = shell.run("ulimit -f 100; trap '' XFSZ; gemmflops report a.json -o a.xlsx");
  EXPECT_TRUE(run.exit_code == 3 && contains(run.err, "no room") && !shell.exists("a.xlsx"))
      << run.err;
}

TEST(Workbook, TakesTextThatNoCellCouldHoldAsItIs) {
  if (!can_write_workbooks()) GTEST_SKIP() << "needs libxlsxwriter";
  Row row = measured_row();
  row.label = std::string("a\0b\x01 \xff \uFFFF", 10);
  row.notes = replace_all(std::string(40000, 'e'), "e", "é");
  const Shell shell;
  shell.write("a.xlsx", workbook_of({&row, 1}));
  ASSERT_EQ(shell.run("cmake -E tar xf a.xlsx").exit_code, 0);
  const std::string sheet = shell.read("xl/worksheets/sheet1.xml");
  EXPECT_TRUE(is_utf8(sheet));
  EXPECT_TRUE(contains(sheet, "a_x0000_b_x0001_ \uFFFD _xFFFF_") && contains(sheet, "…</t>"));
}

}  // namespace
}  // namespace gemmflops::test
