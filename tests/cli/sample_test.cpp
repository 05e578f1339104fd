#include <gtest/gtest.h>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

TEST(Sample, IsFixedByItsSeedAndReadsBackAsShapesOrAsASuite) {
  const Shell shell;
  const std::string shapes = shell.run("gemmflops sample --seed 1000").out;
  EXPECT_TRUE(
      shapes.starts_with("label,dtype,layout,m,n,k,batch\nlarge,bf16,tn,1344,4672,7360,1\n"));
  EXPECT_NE(shapes, shell.run("gemmflops sample").out);
  for (const char* flags :
       {"> s.csv; gemmflops --shapes s.csv", "--json > s.json; gemmflops --config s.json"}) {
    const Finished plan =
        shell.run(std::string("gemmflops sample ") + flags + " --device cpu --dry-run");
    EXPECT_TRUE(contains(plan.out, "264 cases")) << plan.err;
  }
  EXPECT_EQ(shell.run("gemmflops sample --seed x").exit_code, 2);
}

TEST(Sample, ManySpeedupsAreSummedUp) {
  const Shell shell;
  std::string rows = "schema,kernel,dtype,m,n,k,status,baseline,speedup\n";
  for (int n = 1; n <= 20; ++n)
    rows += "1,tuned,bf16,8," + std::to_string(n) + ",8,ok,cublas," + (n <= 5 ? "0.5\n" : "2\n");
  shell.write("rows.csv", rows);
  EXPECT_TRUE(contains(shell.run("gemmflops report rows.csv | tr -s ' '").out,
                       "tuned cublas bf16 20 1.414 25.0% 0.500"));
}

}  // namespace
}  // namespace gemmflops::test
