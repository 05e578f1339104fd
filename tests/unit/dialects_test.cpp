// Shape lists in other programs' formats.
#include <fmt/format.h>

#include "plan/read/shape_list.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

std::string cases_in(const std::string& text, const Overridden& overridden = {}) {
  static const Shell kShell;
  kShell.write("list", text);
  std::string words;
  for (ListedCase listed : read_shape_file(kShell.folder() / "list", overridden).cases) {
    listed.job.method = std::make_shared<Method>();
    words += case_in_words(asked_row(listed.job, {})) +
             (listed.job.calls ? fmt::format(" ({})|", *listed.job.calls) : "|");
  }
  return words;
}

using Samples = std::vector<std::pair<std::string, std::string>>;

const Samples& samples() {
  static const Samples kSamples{
      {"B,M,N,K\n7,1,2,3\n", "fp32 nn 1×2×3, batch 7|"},
      {"A,B,m,n,k\nx,W,1,2,3\n", "fp32 nn 1×2×3|"},
      {"m,n,k,Batch Count,count\n1,2,3,4,5\n", "fp32 nn 1×2×3, batch 4 (5)|"},
      {"m,n,k,dtype,outdtype,bias\n1,2,3,torch.half,torch.float32,True\n",
       "fp16 nn 1×2×3, epilogue bias, out-dtype fp32|"},
      {"m,n,k,a_type,b_type,d_type\n1,2,3,f8_r,f8_r,f16_r\n", "fp8 nn 1×2×3, out-dtype fp16|"},
      {"m,n,k,Transpose A,Transpose B,A Type\n1,2,3,T,N,i8_r\n", "int8 nt 2×1×3|"},
      {"a banner, of sorts\n[0]:transA,transB,m,n,k,lda,ldb,a_type,compute_type,hipblaslt-Gflops\n"
       "  N,T,5,6,7,8,6,f32_r,xf32_r,1.5\nwith 2 GB, and more, of this, and that\n"
       "[1]:transA,transB,m,n,k,lda,ldb,a_type,compute_type,hipblaslt-Gflops\n"
       "  N,T,5,6,7,8,6,f32_r,xf32_r,2.5\n",
       "tf32 tn 6×5×7, ldb 8|"},
      {"Operation,m,n,k,A,B,C\none,1,2,3,s8:row,s8:column,s32:column\n"
       "two,1,2,3,s8:row,s8:column,s32:column\nthree,4,5,6,f16:column,f16:row,f16:row\n",
       "int8 nt 2×1×3|fp16 tn 4×5×6|"},
      {"Ours:\n\nlabel | **m** | n | k\n--|--:|--|--\na \"b\" | 4,096 | `2` | 3\n\nSee | above.\n",
       "a \"b\": fp32 nn 4096×2×3|"},
      {"speed:\n      M     N     K  Torch (ms)  My kernel\n0  10.0  20.0  30.0   1.5   2.5\n"
       "1  11.0  21.0  31.0   1.5   2.5\n",
       "fp32 nn 10×20×30|fp32 nn 11×21×31|"},
      {"-----\n   m   n   k  a_t  b_t  precision  time (usec)\n   1   2   3    t    n   half   9\n",
       "fp16 nt 2×1×3|"},
      {"# ours\n1, 2, 3\n\n4 5.0 6e+00 # more\n7x8x1k\n",
       "fp32 nn 1×2×3|fp32 nn 4×5×6|fp32 nn 7×8×1024|"},
      {"     30 hipblaslt-bench -k 3 -n 2 -m 1 --transA T --bias_vector --a_type bf16_r --beta -1\n"
       "      4 hipblaslt-bench -m 1 -n 2 -k 3 --transA=T --a_type bf16_r --beta -1 "
       "--bias_vector\n",
       "bf16 nt 2×1×3, beta -1, epilogue bias (34)|"},
      {"./rocblas-bench -f gemv -r s -m 9 -n 9\n"
       "./rocblas-bench -f gemm_batched -r h --transposeB T -m 1 -n 2 -k 3 --batch_count 5\n",
       "fp16 tn 2×1×3, batch 5 (1)|"},
      {"Validator,PT_VERSION,2\nGemmStridedBatchedTunableOp_double_TN,tn_1_2_3_B_4_ld_3_3_1\n"
       "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_TN,tn_4_5_6_ld_6_6_4_rw_1_bias_None\n",
       "fp64 nt 2×1×3, batch 4|fp8 nt 5×4×6, out-dtype fp16, scale row|"},
      {"I! cuBLAS (v12) function cublasStatus_t cublasSgemm_v2(cublasHandle_t) called:\n"
       "i!  transa: type=op; val=CUBLAS_OP_T(1)\ni!  transb: type=op; val=CUBLAS_OP_N(0)\n"
       "i!  m: type=int; val=1\ni!  n: type=int; val=2\ni!  k: type=int; val=3\n"
       "i!  B: type=float; val=POINTER (IN HEX:0x1)\n"
       "i!Process=1; MathMode=CUBLAS_TF32_TENSOR_OP_MATH\n",
       "tf32 nt 2×1×3 (1)|"},
      {"    250 [t][cublasLt][1][Trace][cublasLtMatmul] Adesc=[type=R_16F rows=2 cols=3 ld=2] "
       "Bdesc=[type=R_16F rows=3 cols=4 ld=3] Ddesc=[type=R_16F rows=2 cols=4 ld=2] "
       "computeDesc=[computeType=COMPUTE_32F] beta=0\n",
       "fp16 nn 4×2×3 (250)|"},
  };
  return kSamples;
}

TEST(Dialects, EachGivesItsProductsInRowMajorTerms) {
  for (const auto& [text, cases] : samples()) {
    EXPECT_EQ(cases_in(text), cases) << text;
    EXPECT_EQ(cases_in("\xef\xbb\xbf" + replace_all(text, "\n", "\r\n")), cases) << text;
    EXPECT_EQ(cases_in("```\n" + text + "```\n"), cases) << text;
    if (text.find("-bench ") == std::string::npos && !text.starts_with("I!")) continue;
    EXPECT_EQ(cases_in(replace_all(text, " ", "\u00a0")), cases) << text;
  }
  EXPECT_EQ(cases_in("sep=;\n1;2;3\n"), "fp32 nn 1×2×3|");
}

TEST(Dialects, WhatCouldChangeTheProductIsNeverDropped) {
  for (const auto& sample :
       Samples{{"m,n,k,tA,tB\n1,2,3,T,N\n", "column-major"},
               {"m,n,k,transpose_a,transpose_b\n1,2,3,1,0\n", "row-major"},
               {"B,m,n,k\nn/a,1,2,3\n7,1,2,3\n", "line 3: column B: it has both 'n/a' and '7'"},
               {"B,m,n,k\n7,1,2,3\n#DIV/0!,1,2,3\n", "line 3: column B"},
               {"I! cuBLAS (v12) function cublasSgemm_v2(cublasHandle_t) called:\n"
                "i!  m: type=int; val=1\ni!  n: type=int; val=2\ni!  k: type=int; val=3\n"
                "i!  m: type=int; val=4\n",
                "line 5: the lines of two calls run together"},
               {"1 2 3 4\n", "add a header"},
               {"1,2,3\n#REF!,2,3\n", "line 2"},
               {"4 096 512\n", "add a header"},
               {"m,n,k,batch_size\n1,2,3,1\n1,2,3,8\n", "line 3: the column batch_size"},
               {"m,n,k,weight format\n1,2,3,int8\n", "--dtype"},
               {"m,n,k,a_type,b_type\n1,2,3,fp16,int8\n", "fp16 by int8"},
               {"m,n,k,dtype\n1,2,3,mxfp4\n", "mxfp4"}})
    EXPECT_TRUE(contains(refusal_of([&] { cases_in(sample.first); }), sample.second));
  EXPECT_EQ(cases_in("m,n,k,type,order\n1,2,3,decode,5\n"), "fp32 nn 1×2×3|");
}

TEST(Dialects, HalfOfATunableOpLineIsNotPassedOverInSilence) {
  const Shell shell;
  for (const std::string half : {"#NAME?,tn_4_5_6_ld_6_6_4", "GemmTunableOp_Half_TN,#NAME?"}) {
    shell.write("list", "Validator,PT_VERSION,2\nGemmTunableOp_Half_TN,tn_1_2_3\n" + half + "\n");
    const ShapeList list = read_shape_file(shell.folder() / "list", {});
    EXPECT_EQ(list.cases.size(), 1U);
    ASSERT_EQ(list.warnings.size(), 1U) << half;
    EXPECT_TRUE(contains(list.warnings[0], "1 call that can't be read; the first is on line 3"));
  }
}

TEST(Dialects, ACellThatAFlagOverridesDoesNotMatter) {
  EXPECT_EQ(
      cases_in("m,n,k,dtype,batch_size,layout\n1,2,3,mxfp4,8,odd\n", {"dtype", "batch", "layout"}),
      "fp32 nn 1×2×3|");
}

TEST(Dialects, DamagedFilesAreReadOrRefused) {
  std::mt19937 random(23);
  int accepted = 0;
  for (int round = 0; round < 30; ++round) {
    for (const auto& sample : samples())
      accepted +=
          refusal_of([&] { cases_in(mutated(sample.first, random)); }) == "accepted" ? 1 : 0;
  }
  EXPECT_TRUE(accepted > 50 && accepted < 480) << accepted;
}

}  // namespace
}  // namespace gemmflops::test
