#include <fmt/format.h>

#include "plan/read/shape_list.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shape_lists.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

struct Event {
  const char* name;
  const char* dims;
  const char* strides;
  const char* type = "c10::BFloat16";
  const char* scalars = "";
  int start = 0;
  int duration = 10;
  int thread = 1;
};

std::string trace_of(const std::vector<Event>& events) {
  std::string text = R"({"deviceProperties": [{"name": "x"}], "traceEvents": [{"ph": "M"})";
  for (const Event& event : events) {
    text += fmt::format(
        R"(, {{"ph": "X", "cat": "cpu_op", "name": "aten::{0}", "pid": 1, "tid": {7}, "ts": {5}.5,
        "dur": {6}, "args": {{"Input Dims": [{1}], "Input Strides": [{2}],
        "Input type": ["{3}", "{3}", "{3}"], "Concrete Inputs": [{4}]}}}})",
        event.name, event.dims, event.strides, event.type, event.scalars, event.start,
        event.duration, event.thread);
  }
  return text + "]}";
}

ShapeList read(std::string_view text) {
  return read_torch_trace([&] {
    const std::string_view chunk = text.substr(0, 7);
    text.remove_prefix(chunk.size());
    return chunk;
  });
}

TEST(Trace, EachOperatorGivesItsProduct) {
  const char* bf16 = "c10::BFloat16";
  const char* fp8 = "c10::Float8_e4m3fn";
  for (const auto& [event, expected] : std::vector<std::pair<Event, std::string>>{
           {{"mm", "[2,3],[3,4]", "[1,2],[8,1]"}, "bf16 tn 2×4×3, ldb 8"},
           {{"mm", "[2,3],[3,4]", "[0,0],[1,3]", "double"}, "fp64 nt 2×4×3"},
           {{"_int_mm", "[2,3],[3,4]", "[3,1],[1,3]", "signed char"}, "int8 nt 2×4×3"},
           {{"bmm", "[5,2,3],[5,3,4]", "[3,15,1],[12,4,1]"}, "bf16 nn 2×4×3, batch 5"},
           {{"addmm", "[2,4],[2,3],[3,4]", "[4,1],[3,1],[4,1]", bf16, R"("","","","0.5","2.")"},
            "bf16 nn 2×4×3, alpha 2, beta 0.5"},
           {{"_addmm_activation", "[4],[2,3],[3,4]", "[1],[3,1],[1,3]", bf16,
             R"("","","","1","1","True")"},
            "bf16 nt 2×4×3, epilogue bias-gelu"},
           {{"_scaled_mm", "[2,16],[16,4],[2,1],[1,4]", "[16,1],[1,16]", fp8,
             R"("","","","","","","5","True")"},
            "fp8-fast nt 2×4×16, out-dtype fp16, scale row"},
           {{"_scaled_mm_v2", "[4,256],[256,128],[[4,2]],[],[],[[2,1]]", "[256,1],[1,256]", fp8},
            "fp8 nt 4×128×256, scale block"},
           {{"_grouped_mm", "[20,3],[5,3,4],[5]", "[3,1],[12,1,3]"}, "bf16 nt 20×4×3, experts 5"},
           {{"_grouped_mm", "[3,20],[20,4],[5]", "[1,3],[4,1]"}, "bf16 tn 3×4×4, batch 5"}})
    EXPECT_EQ(summary(read(trace_of({event}))), expected + " (1)|");
}

TEST(Trace, AProductInsideAnotherCountsOnce) {
  const auto mm = [](const char* type, int start, int duration, int thread = 1) {
    return Event{"mm", "[2,3],[3,4]", "[3,1],[4,1]", type, "", start, duration, thread};
  };
  EXPECT_EQ(summary(read(
                trace_of({mm("c10::Half", 2, 5),
                          mm("float", 0, 10),
                          mm("c10::Half", 10, 5),
                          mm("c10::Half", 1, 2, 2),
                          mm("double", 21, 1),
                          mm("double", 23, 1),
                          {"_grouped_mm", "[4,3],[2,3,4],[2]", "[3,1],[12,4,1]", "double", "", 20},
                          {"linear", "[2,3],[4,3]", "[3,1],[3,1]"}}))),
            "fp16 nn 2×4×3 (3)|fp64 nn 4×4×3, experts 2 (1)|");
}

TEST(Trace, WhatIsMissingIsSaid) {
  const Event mm{"mm", "[2,3],[3,4]", "[3,1],[4,1]"};
  const std::string text = trace_of({mm});
  EXPECT_TRUE(contains(refusal_of([&] { read(replace_all(text, "Input Dims", "x")); }),
                       "record_shapes=True"));
  EXPECT_TRUE(contains(refusal_of([&] { read(text.substr(0, 150)); }), "cut off"));
  const ShapeList list = read(
      trace_of({mm, {"mv", "", ""}, {"mm", mm.dims, mm.strides, "c10::complex<float>", "", 50}}));
  EXPECT_TRUE(contains(list.warnings.at(0), "complex"));
  EXPECT_TRUE(contains(list.warnings.at(1), "aten::mv (1)"));
  std::mt19937 random(4);
  for (int round = 0; round < 1000; ++round) {
    refusal_of([&] { EXPECT_GE(read(mutated(text, random)).cases.at(0).job.problem.k, 1); });
  }
}

TEST(Trace, AnyShapeFileMayBeGzipped) {
  const Shell shell;
  shell.write("trace", trace_of({{"mm", "[2,3],[3,4]", "[3,1],[4,1]"}}));
  ASSERT_EQ(shell.run("gzip trace && echo 1x2x3 | gzip >list.gz && head -c -9 trace.gz >cut.gz")
                .exit_code,
            0);
  EXPECT_EQ(summary(read_shape_file(shell.folder() / "trace.gz")), "bf16 nn 2×4×3 (1)|");
  EXPECT_EQ(summary(read_shape_file(shell.folder() / "list.gz")), "fp32 nn 1×2×3 (0)|");
  EXPECT_TRUE(contains(refusal_of([&] { read_shape_file(shell.folder() / "cut.gz"); }), "cut off"));
}

}  // namespace
}  // namespace gemmflops::test
