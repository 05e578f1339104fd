// What is made of rows beyond their table: explanations, rankings and charts.
#include <fmt/ranges.h>

#include "measure/outcome.hpp"
#include "report/chart/series.hpp"
#include "report/result_tables.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

std::string explanation(const Problem& problem, double seconds) {
  ScriptedGpu gpu(h100_sxm());
  Outcome outcome;
  outcome.reading = {seconds, std::nullopt, 1, 1622};
  return fmt::to_string(
      fmt::join(explain_gap(make_row(case_of(problem, {}), "cublas", outcome, gpu)), " "));
}

Row sized(Index m, Index n, Index k, double gflops, const char* kernel = "cublas") {
  Row row = measured_row(kernel);
  row.m = m;
  row.n = n;
  row.k = k;
  row.gflops = gflops;
  row.time_ms = 1e3 / gflops;
  row.gbytes_per_s = 100;
  return row;
}

TEST(Explanation, NamesWhatBoundsACase) {
  EXPECT_EQ(explanation({Dtype::kBf16, {}, 4096, 4096, 4096}, 174e-6),
            "cublas reaches 80% of peak: compute-bound; the clock fell to about 1620 MHz; 90% of "
            "the peak at that clock.");
  EXPECT_TRUE(contains(explanation({Dtype::kBf16, {}, 16, 8192, 8192}, 45.5e-6),
                       "memory-bound; it moves the matrices at 2,961 GB/s, 88% of"));
  EXPECT_TRUE(contains(explanation({Dtype::kBf16, {}, 64, 64, 64}, 2e-6), "launch-bound"));
}

TEST(Explanation, SaysWhatIsKnownOfACpusGap) {
  Row row = measured_row("blas");
  row.device = "cpu";
  row.bound = "compute";
  row.cache = "cold";
  row.peak_pct = 44;
  row.processors = 2;
  row.peak_vector_bits = 512;
  row.fits_in = "L3";
  const auto with = [&](Integer bits) {
    row.vector_bits = bits;
    return explain_gap(row).at(0);
  };
  EXPECT_EQ(
      with(256),
      "blas reaches 44% of peak: compute-bound on 2 threads, in 256-bit vectors, which allows "
      "50% of a peak in 512-bit vectors; the matrices start in memory and fit the L3 cache.");
  EXPECT_TRUE(contains(with(32), "one element at a time, which allows 6% of"));
  EXPECT_TRUE(contains(with(512), "in 512-bit vectors as the peak is;"));
  row.fits_in = "memory";
  EXPECT_TRUE(contains(with({}), "on 2 threads; the matrices fit no cache."));
}

TEST(Explanation, BlamesNoLimitThatTheRowFarOutran) {
  // The scripted card takes 1 µs for an empty launch, and 40 µs for these skinny matrices' bytes.
  EXPECT_TRUE(contains(explanation({Dtype::kBf16, {}, 64, 64, 64}, 0.8e-6), "launch-bound"));
  EXPECT_EQ(explanation({Dtype::kBf16, {}, 64, 64, 64}, 0.2e-6), "");
  EXPECT_EQ(explanation({Dtype::kBf16, {}, 16, 8192, 8192}, 10e-6), "");
}

TEST(Explanation, AlignsOnlyTheSizesThatAreTheLengthOfARow) {
  EXPECT_TRUE(contains(explanation({Dtype::kBf16, {false, true}, 2047, 50257, 768}, 1e-3),
                       "2047×50256×768, or 2047×50264×768 by padding"));
  EXPECT_TRUE(contains(explanation({Dtype::kFp32, {true, false}, 4095, 4096, 4097}, 1e-2),
                       "shape is 4096×4096×4097."));
  EXPECT_TRUE(explanation({Dtype::kFp32, {}, 4097, 4096, 4096}, 1e-2).ends_with("at that clock."));
}

TEST(Text, RanksAProgramsProductsByTheirTimeOnCublasAndEndsWithTheBestRow) {
  std::vector<Row> rows{sized(1, 1, 1, 100), sized(1, 1, 1, 900, "tuned"), sized(2, 2, 2, 500)};
  rows[0].calls = rows[1].calls = 1;
  rows[2].calls = 15;
  const std::string text = written(rows, Format::kText);
  EXPECT_TRUE(contains(text, "together take 40.00 ms"));
  EXPECT_TRUE(contains(text, "25.0%") && text.find("75.0%") < text.find("25.0%")) << text;
  EXPECT_TRUE(
      text.ends_with("Best fp32: 900.0 GFLOPS (64.2% of peak), by tuned on fp32 nn 1×1×1\n"))
      << text;
}

TEST(Text, ShowsTheEndToEndRate) {
  Row row = sized(1, 1, 1, 1000);
  row.transfer_ms = 3;
  EXPECT_TRUE(contains(written({row}, Format::kText), "3.000       250.0"));
}

TEST(Chart, EachSweepGetsAPanelAndItsCliffIsNamed) {
  std::vector<Row> rows;
  for (const Index n : {256, 512, 1024, 2048})
    rows.push_back(sized(n, n, n, static_cast<double>(n)));
  for (const Index n : {50304, 50257, 32000})
    rows.push_back(sized(2048, n, 768, n == 50257 ? 100 : 600));
  const std::vector<Panel> panels = panels_of(series_of(rows));
  ASSERT_EQ(panels.size(), 2U);
  EXPECT_TRUE(panels[0].axis == "m = n = k" && panels[0].cliffs.empty());
  EXPECT_EQ(panels[1].title, "m = 2048, k = 768");
  EXPECT_EQ(panels[1].ticks, (std::vector<std::string>{"32000", "50257", "50304"}));
  EXPECT_TRUE(contains(written(rows, Format::kSvg), "50304 is 6.0× as fast as 50257"));
  EXPECT_TRUE(contains(written(rows, Format::kSvg), "fp32 peak 66,908"));
}

TEST(Chart, AShapeWhereSweepsCrossLiesOnBoth) {
  std::vector<Row> rows;
  for (const Index k : {62, 63, 64, 65, 66}) rows.push_back(sized(64, 64, k, 100));
  for (const Index n : {16, 32, 128}) rows.push_back(sized(n, n, n, 100));
  const std::vector<Panel> panels = panels_of(series_of(rows));
  ASSERT_EQ(panels.size(), 2U);
  EXPECT_EQ(panels[0].ticks, (std::vector<std::string>{"62", "63", "64", "65", "66"}));
  EXPECT_EQ(panels[1].ticks, (std::vector<std::string>{"16", "32", "64", "128"}));
}

TEST(Page, ARankingOpensWithTheSharesOfItsLabels) {
  std::vector<Row> rows;
  for (Index i = 1; i <= 16; ++i) {
    Row& row = rows.emplace_back(sized(i, 1, 1, 1000));
    row.calls = i <= 2 ? 43 : 1;
    if (i <= 2) row.label = "mlp";
  }
  rows.push_back(sized(1, 1, 1, 2000, "tuned"));
  rows.back().calls = 43;
  rows.back().label = "mlp";
  const std::string page = written(rows, Format::kHtml);
  const std::string first_chart = page.substr(0, page.find("</svg>"));
  for (const char* part : {"mlp: 86.0%, 86.00 ms", "3×1×1: 1.0%", "4 others: 4.0%, 4.000 ms"})
    EXPECT_TRUE(contains(first_chart, part));
  EXPECT_LT(page.find("By share of the time"), page.find("GEMM speed"));
  EXPECT_FALSE(contains(written({sized(1, 1, 1, 1)}, Format::kHtml), "Shares of the time"));
}

TEST(Page, UsersTextStaysTextAndNothingIsLoaded) {
  std::vector<Row> rows{sized(1, 1, 1, 1), sized(2, 2, 2, 2)};
  for (Row& row : rows) row.label = row.kernel = row.device_name = row.notes = "</title><b x=\"&";
  rows[1].calls = 1;
  for (const std::size_t count : {1U, 2U}) {
    const std::string page =
        written({rows.begin(), rows.begin() + static_cast<Index>(count)}, Format::kHtml);
    EXPECT_TRUE(contains(page, "&lt;b x=&quot;&amp;") && contains(page, "Roofline"));
    for (const char* part : {"<b ", "<script", "src=", "href=", "url("})
      EXPECT_FALSE(contains(page, part)) << part;
  }
}

}  // namespace
}  // namespace gemmflops::test
