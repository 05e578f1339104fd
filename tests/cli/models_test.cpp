#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

TEST(Models, OneCommandGoesFromAConfigToRankingsAndAdviceThatASavedFileKeeps) {
  const Shell shell;
  shell.write("config.json", R"({"model_type": "gpt2", "n_embd": 16, "n_head": 2, "n_layer": 2,
                                 "vocab_size": 251})");
  const Finished run = shell.run(
      "gemmflops $QUICK --model . --tokens 4,8 --advise -o run.csv >/dev/null && gemmflops report "
      "run.csv");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  for (const char* part : {"tokens 4, on", "tokens 8, on", "4×256×16", "Changes by the time"})
    EXPECT_TRUE(contains(run.out, part));
  EXPECT_TRUE(contains(shell.run("gemmflops --device cpu --shapes config.json").err, "--model"));
  EXPECT_EQ(shell.run("gemmflops --device cpu --tokens 4").exit_code, 2);
  EXPECT_EQ(shell.run("gemmflops --device cpu --model . -o config.json").exit_code, 2);
}

}  // namespace
}  // namespace gemmflops::test
