#include <fmt/format.h>

#include <algorithm>

#include "plan/read/shape_list.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shape_lists.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

std::string table(const std::string& text) { return summary(read_shape_table(text)); }

std::string refusal(const std::string& text) {
  return refusal_of([&] { table(text); });
}

ShapeList read_log(std::string_view text, std::size_t chunk_bytes = 4096) {
  return read_cublas_log([&] {
    const std::string_view chunk = text.substr(0, chunk_bytes);
    text.remove_prefix(chunk.size());
    return chunk;
  });
}

/// The logged line of a column-major D = op(A)·op(B), each matrix as "rows=… cols=… ld=…".
std::string call(const char* type, const char* a, const char* b, const char* d,
                 const char* compute) {
  return fmt::format(
      "[2026-01-01 00:00:00][cublasLt][7][Trace][cublasLtMatmul] A=0X1 Adesc=[type={0} {1}] B=0X2 "
      "Bdesc=[type={0} {2}] C=0X3 Cdesc=[{3}] D=0X3 Ddesc=[{3}] computeDesc=[computeType={4}] "
      "algo=[algoId=1] beta=0 outOfPlace=0 stream=0X0\n",
      type, a, b, d, compute);
}

std::string linear_layer(const char* compute = "COMPUTE_32F transa=OP_T") {
  return call("R_16BF", "rows=160 cols=224 ld=160", "rows=160 cols=96 ld=160",
              "type=R_16BF rows=224 cols=96 ld=224", compute);
}

TEST(ShapeTable, ColumnMajorStridesChangePlacesWithTheirMatrices) {
  EXPECT_EQ(table("m,n,k,transA,transB,lda,ldb,ldc\n10,20,30,N,N,11,31,12\n"),
            "fp32 nn 20×10×30, lda 31, ldb 11, ldc 12 (0)|");
}

TEST(ShapeTable, FilesAsPeopleSaveThemGiveTheSameCases) {
  for (const char* text : {
           "m,n,k,label,dtype\n4096,50257,768,head,bf16\n",
           "My model, v2\n\"a lone quote\n\n Label , K ,N,M,DType,owner\r\n head ,768.0, "
           "\"50,257\",4k,BFloat16,me\r\n,,,\r\n",
           "sep=;\nm;n;k;label;dtype\n4096,00;50.257;7,68E+02;head;bf16;;\n# the end",
           "m\tn\tk\tlabel\tdtype\tbatch\r4 096\t50\u00a0257\t768\thead\tbf16",
       }) {
    EXPECT_EQ(table(text), "head: bf16 nn 4096×50257×768 (0)|") << text;
  }
}

TEST(ShapeTable, WhatIsAmbiguousIsRefusedWithItsLine) {
  EXPECT_TRUE(contains(refusal("m;n;k\n1;1;1\n4,000;1;1\n"),
                       "line 3: column m: '4,000' can be read in two ways"));
  EXPECT_TRUE(contains(refusal("m,n,k\n8,192,64,64\n"), "line 2: 4 cells"));
  EXPECT_TRUE(contains(refusal("m,n,k\n4.096,1,1\n"), "not a whole number"));
  EXPECT_TRUE(contains(refusal("m,n,k\n1,,1\n"), "line 2: column n is empty"));
  EXPECT_TRUE(contains(refusal("m,n,k\n1,1,1\n#REF!,1,1\n"), "line 3: column m: '#REF!'"));
  EXPECT_TRUE(contains(refusal("m,n,k,M\n"), "line 1: the column m stands twice"));
  EXPECT_TRUE(contains(refusal("m,n,k,transA\n1,1,1,T\n"), "only one of transA and transB"));
  EXPECT_TRUE(contains(refusal("m,n,k,layout,transA,transB\n1,1,1,nn,T,N\n"), "either a layout"));
  EXPECT_TRUE(contains(refusal("m,n,k,label\n1,1,1,caf\xe9\n"), "not UTF-8"));
  EXPECT_TRUE(
      contains(refusal("label,m,n,k\n\"a,1,1,1\nb,2,2,2\n\"c\",3,3,3\n"), "line 2: text follows"));
  EXPECT_TRUE(contains(refusal("1,2,3\n"), "header"));
}

TEST(ShapeTable, ANumberedRowIsNoCommentAndIgnoredColumnsAreNamed) {
  const ShapeList list = read_shape_table("id,m,n,k,run\n#1,1,2,3,1\n# a remark\n");
  EXPECT_EQ(summary(list), "fp32 nn 1×2×3 (0)|");
  EXPECT_TRUE(contains(list.notices.at(0), "ignoring the columns id, run"));
}

TEST(ShapeTable, ARowOfTotalsIsNoCase) {
  EXPECT_EQ(table("label,m,n,k\n,1,2,3\n,4,5,6\nTotal,5,7,9\n"),
            "fp32 nn 1×2×3 (0)|fp32 nn 4×5×6 (0)|");
  EXPECT_EQ(table("label,m,n,k\ntotal,5,7,9\n"), "total: fp32 nn 5×7×9 (0)|");
}

TEST(ShapeTable, BlasFlagsAreColumnMajor) {
  const ShapeList list = read_shape_table("m,n,k,transA,trans_b\n224,96,160,T,N\n");
  EXPECT_EQ(summary(list), "fp32 nt 96×224×160 (0)|");
  EXPECT_TRUE(contains(list.notices.at(0), "column-major"));
}

TEST(ShapeTable, AResultFileGivesEachOfItsCasesOnce) {
  std::vector<Row> rows{measured_row("a"), measured_row("b"), measured_row("a")};
  rows[2].label = "=odd, \"one\"";
  rows[2].fill = "zeros";
  rows[2].beta = -0.125;
  EXPECT_EQ(table(written(rows, Format::kCsv)),
            "fp32 nn 1024×2048×512 (0)|=odd, \"one\": fp32 nn 1024×2048×512, beta -0.125, fill "
            "zeros (0)|");
}

TEST(ShapeTable, RandomSizesSurviveAnyOrderSeparatorAndSpelling) {
  std::mt19937 random(10);
  for (int round = 0; round < 1000; ++round) {
    std::array<std::pair<char, Index>, 3> columns{{{'m', 0}, {'n', 0}, {'k', 0}}};
    for (auto& column : columns)
      column.second = 1 + 2 * static_cast<Index>(random() % (1U << random() % 29));
    const std::string expected = fmt::format("fp32 nn {}×{}×{} (0)|", columns[0].second,
                                             columns[1].second, columns[2].second);
    std::ranges::shuffle(columns, random);
    const char separator = ",;\t"[random() % 3];
    std::string header;
    std::string line;
    for (const auto& [name, size] : columns) {
      const std::array spellings{fmt::format("{}", size), fmt::format(" {}.0 ", size),
                                 fmt::format("\"{}\"", fmt::group_digits(size))};
      header += {name, separator};
      line += spellings.at(random() % 3) + separator;
    }
    ASSERT_EQ(table(header.append("\n").append(line)), expected) << header;
  }
}

TEST(CublasLog, ProductsAreRowMajorAndRepeatsAreCalls) {
  const std::string log =
      "the program's own output\r" + replace_all(linear_layer(), "\n", "\r") +
      replace_all(linear_layer(), "[Trace]", "[Api]") + linear_layer() +
      call("R_32F", "rows=5 cols=7 ld=5", "rows=3 cols=7 ld=3", "type=R_32F rows=5 cols=3 ld=5",
           "COMPUTE_32F_FAST_TF32 transb=OP_T") +
      call("R_64F", "rows=3 cols=7 ld=7 order=ORDER_ROW", "rows=7 cols=5 ld=7",
           "type=R_64F rows=3 cols=5 ld=5 order=ORDER_ROW", "COMPUTE_64F") +
      call("R_8F_E4M3", "rows=16 cols=32 ld=16 batchCount=6 stridedBatchOffset=512",
           "rows=16 cols=8 ld=16 batchCount=6 stridedBatchOffset=128",
           "type=R_16BF rows=32 cols=8 ld=32 batchCount=6 stridedBatchOffset=256",
           "COMPUTE_32F transa=OP_T fastAccumulationFlag=1");
  for (const std::size_t chunk_bytes : {1U, 100U, 100000U}) {
    const ShapeList list = read_log(log, chunk_bytes);
    EXPECT_EQ(summary(list),
              "bf16 nt 96×224×160 (2)|tf32 tn 3×5×7 (1)|fp64 nt 3×5×7 (1)|fp8-fast nt 8×32×16, "
              "batch 6 (1)|");
    EXPECT_TRUE(list.warnings.empty() && list.notices.size() == 1);
  }
}

/// cuBLAS's A is our B. The first call's summary, and its note.
std::string replayed(const std::string& line) {
  const ShapeList list = read_log(line);
  return summary(list) + list.cases.at(0).job.caveat.value_or("");
}

std::string fp8_layer(const std::string& settings, const char* our_a = "R_8F_E4M3") {
  return replace_all(
      call("R_8F_E4M3", "rows=160 cols=224 ld=160", "rows=160 cols=96 ld=160",
           "type=R_16BF rows=224 cols=96 ld=224",
           ("COMPUTE_32F transa=OP_T aScalePointer=0x1 bScalePointer=0x2" + settings).c_str()),
      "Bdesc=[type=R_8F_E4M3", fmt::format("Bdesc=[type={}", our_a));
}

TEST(CublasLog, EpiloguesOutputsScalesAndStridesAreReproduced) {
  const std::string bf16 = "bf16 nt 96×224×160, ";
  const std::string fp8 = "fp8 nt 96×224×160, ";
  for (const auto& [line, words] : std::vector<std::pair<std::string, std::string>>{
           {linear_layer("COMPUTE_32F transa=OP_T epilogue=EPILOGUE_BIAS"), bf16 + "epilogue bias"},
           {linear_layer("COMPUTE_32F transa=OP_T epilogue=EPILOGUE_GELU_BIAS biasDataType=R_16BF"),
            bf16 + "epilogue bias-gelu"},
           {replace_all(linear_layer(), "R_16BF rows=224", "R_32F rows=224"),
            bf16 + "out-dtype fp32"},
           {replace_all(linear_layer(), "cols=96 ld=160", "cols=96 ld=192"), bf16 + "lda 192"},
           {replace_all(linear_layer(), "cols=224 ld=160", "cols=224 ld=168"), bf16 + "ldb 168"},
           {replace_all(linear_layer(), "ld=224", "ld=256"), bf16 + "ldc 256"},
           {fp8_layer(""), fp8 + "scale tensor"},
           {fp8_layer(" aScaleMode=OUTER_VEC_32F bScaleMode=OUTER_VEC_32F"), fp8 + "scale row"},
           {fp8_layer(" aScaleMode=BLK128x128_32F bScaleMode=VEC128_32F"), fp8 + "scale block"},
           {fp8_layer("", "R_8F_E5M2"), "fp8-e5m2 nt 96×224×160, scale tensor"}}) {
    EXPECT_EQ(replayed(line), words + " (1)|");
    EXPECT_EQ(read_log(line + linear_layer()).cases.size(), 2U);
  }
}

TEST(CublasLog, OfWhatIsPartlyReproducedTheRestIsSaid) {
  const std::string aux =
      replayed(linear_layer("COMPUTE_32F transa=OP_T epilogue=EPILOGUE_GELU_AUX_BIAS"));
  EXPECT_TRUE(contains(aux, "epilogue bias-gelu") && contains(aux, "the second output"));
  EXPECT_TRUE(
      contains(replayed(fp8_layer(" aScaleMode=VEC128_32F bScaleMode=VEC128_32F")),
               "160 (1)|measured without what the logged call has: scale factors of VEC128"));
  EXPECT_TRUE(contains(
      replayed(replace_all(fp8_layer(""), "Adesc=[type=R_8F_E4M3", "Adesc=[type=R_8F_E5M2")),
      "inputs of R_8F_E4M3 and R_8F_E5M2"));
  // Attention's heads lie side by side in each row.
  EXPECT_TRUE(
      contains(replayed(call("R_16BF", "rows=8 cols=4 ld=16 batchCount=2 stridedBatchOffset=8",
                             "rows=4 cols=4 ld=4 batchCount=2 stridedBatchOffset=16",
                             "type=R_16BF rows=8 cols=4 ld=8 batchCount=2 stridedBatchOffset=32",
                             "COMPUTE_32F")),
               "batch 2 (1)|measured without what the logged call has: padded strides"));
}

TEST(CublasLog, WhatIsNotReproducedIsSaid) {
  const ShapeList list =
      read_log(linear_layer("COMPUTE_32F transa=OP_T epilogue=EPILOGUE_DGELU") +
               linear_layer("COMPUTE_16F transa=OP_T") +
               replace_all(linear_layer(), "R_16BF", "C_32F") + linear_layer().substr(0, 200));
  for (const char* extra : {"EPILOGUE_DGELU", "COMPUTE_16F"}) {
    EXPECT_TRUE(contains(list.cases.at(0).job.caveat, extra));
    EXPECT_TRUE(contains(list.notices.at(1), extra));
  }
  EXPECT_TRUE(contains(list.warnings.at(0), "1 call in types that we don't have: C_32F"));
  EXPECT_TRUE(contains(list.warnings.at(1), "line 4"));
  EXPECT_TRUE(contains(refusal_of([] { read_log("[x][cublasLt][7][Error][y] z\n"); }),
                       "CUBLASLT_LOG_LEVEL=2"));
}

TEST(ShapeFiles, DamagedOnesAreRefusedOrGiveSizesInRange) {
  std::mt19937 random(11);
  int accepted = 0;
  for (int round = 0; round < 6000; ++round) {
    refusal_of([&] {
      const ShapeList list =
          round % 2 == 0
              ? read_log(mutated(linear_layer(), random))
              : read_shape_table(mutated("m,n,k,batch\n\"4,096\",20.0,3k,2\n1,1,1,1\n", random));
      ++accepted;
      for (const ListedCase& listed : list.cases) {
        const Problem& problem = listed.job.problem;
        const auto [least, most] = std::minmax({problem.m, problem.n, problem.k, problem.batch});
        EXPECT_TRUE(least >= 1 && most <= kMaxExtent);
      }
    });
  }
  EXPECT_TRUE(accepted > 1000 && accepted < 5000) << accepted;
}

}  // namespace
}  // namespace gemmflops::test
