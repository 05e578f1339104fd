#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

TEST(Usage, WithoutAGpuItMeasuresTheCpuAndSaysSo) {
  const Shell shell;
  const Finished run = shell.run("CUDA_VISIBLE_DEVICES= gemmflops --n 96 --samples 3 -o rows.json");
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(contains(run.err, "Measuring the CPU"));
  EXPECT_FALSE(contains(run.out, "Measuring the CPU"));
  for (const char* part : {"A(96×96)·B(96×96)", "fp32 peak = ", "vs blas"}) {
    EXPECT_TRUE(contains(run.out, part));
  }
  std::vector<std::string> kernels;
  for (const Row& row : shell.rows_in("rows.json")) {
    kernels.push_back(row.kernel.value_or(""));
    EXPECT_TRUE(row.ok() && row.peak_source == "measured" && row.samples == 3) << show(row);
  }
  EXPECT_EQ(kernels, (std::vector<std::string>{"naive", "tiled", "tuned", "blas"}));
}

TEST(Usage, FlagsReachTheRow) {
  const Finished run = Shell().run(
      "gemmflops $QUICK --m 3 --n=5 --k 7 --dtype double --layout tn --batch 2 --alpha -0.5 "
      "--beta 2 --fill uniform --seed 9 --cache warm --kernel tiled --baseline naive "
      "--verify full --label 'a b' --quiet --json");
  const auto rows = nlohmann::json::parse(run.out);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].size(), kFields.size());
  const auto expected =
      nlohmann::json::parse(R"({"label": "a b", "kernel": "tiled", "dtype": "fp64",
      "layout": "tn", "m": 3, "n": 5, "k": 7, "batch": 2, "alpha": -0.5, "beta": 2, "seed": 9,
      "fill": "uniform", "cache": "warm", "mode": "burst", "status": "ok", "reason": null,
      "flop": 420, "samples": 2, "baseline": "naive", "peak_source": "user", "power_w": null,
      "device": "cpu", "schema": 1})");
  for (const auto& [name, value] : expected.items()) EXPECT_EQ(rows[0].at(name), value) << name;
}

TEST(Usage, TheSeedDecidesTheInputs) {
  const auto error_with = [](const std::string& seed) {
    const std::string flags = "--device cpu --n 20 --kernel naive --once --json --seed ";
    return Shell().run("gemmflops " + flags + seed).rows().at(0).rel_error;
  };
  EXPECT_EQ(error_with("1"), error_with("1"));
  EXPECT_NE(error_with("1"), error_with("2"));
}

TEST(Usage, ABadFlagGetsOneLineWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"--n 0", "--n 0: 0 is too small"},
      {"--n -1", "--n -1: -1 is too small"},
      {"--k 12abc", "--k 12abc: '12abc' is not a whole number"},
      {"--m 1.5", "--m 1.5: '1.5' is not a whole number"},
      {"--n 4,096", "write 4096 and not 4,096"},
      {"--n 4294967297", "sizes end at 2147483647"},
      {"--n 99999999999999999999999", "too large"},
      {"--n 8:4", "the range is empty"},
      {"--n 1:9:x1", "never ends"},
      {"--n 1:9:0", "never ends"},
      {"--n ''", "--n"},
      {"--batch 0", "--batch 0"},
      {"--m 1:100000 --n 1:100000", "limit of 1000000"},
      {"--n 1:600000 --dtype fp32,fp64", "limit of 1000000"},
      {"--kernel cubals", "'cubals' is unknown; choose from naive, tiled"},
      {"--dtype fp23", "choose from fp64, fp32"},
      {"--layout row", "choose from nn, nt, tn, tt"},
      {"--baseline all", "--baseline all"},
      {"--shape 4x4", "MxNxK"},
      {"--shape 4x4x4 --n 4", "one or the other"},
      {"--alpha 1,5", "--alpha 1,5: not a finite number"},
      {"--beta nan", "--beta nan"},
      {"--max-time 0", "above zero"},
      {"--samples 0", "from 1 to"},
      {"--samples 3 --once", "--once"},
      {"--seed -1", "from 0 to"},
      {"--peak 0", "GFLOPS"},
      {"--verify off", "auto, full"},
      {"--device gpu", "auto, cpu, all or a GPU's number"},
      {"--format xml", "text, json, jsonl, csv, markdown"},
      {"--format csv --json", "give one"},
      {"--append", "add -o FILE"},
      {"-o out.ods", ".json, .jsonl, .csv"},
      {"--label $'\\xff'", "UTF-8"},
      {"--size 4", "--help"},
      {"4096", "--help"},
      {"--n", "--help"},
      {"--json kernels", "gemmflops kernels --help"},
  };
  const Shell shell;
  for (const auto& [flags, cause] : mistakes) {
    const Finished run = shell.run("gemmflops " + flags);
    EXPECT_EQ(run.exit_code, 2) << flags;
    EXPECT_EQ(run.out, "") << flags;
    EXPECT_TRUE(contains(run.err, cause)) << flags;
    EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
  }
}

TEST(Usage, HelpHasExamplesAndTheDocsHaveEveryFlag) {
  const Finished help = Shell().run("gemmflops --help && gemmflops --version");
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_TRUE(contains(help.out, "\n  gemmflops --n 4096\n"));
  EXPECT_TRUE(contains(help.out, "\ngemmflops 0."));
  EXPECT_EQ(Shell().run("gemmflops --help | grep -E '^ +-.{99}'").out, "") << "over 100 columns";
  // Each flag is looked for as a whole word: --n is not explained by --no-such-thing.
  const Finished found = Shell().run(
      "for command in '' kernels device precision report compare check; do "
      "for flag in $(gemmflops $command --help | grep -oE -- '--[a-z-]+' | sort -u); do "
      "grep -qrE -- \"$flag([^a-z-]|$)\" '" GEMMFLOPS_SOURCE_DIR
      "/docs' && echo $flag || echo $flag >&2; done; done");
  EXPECT_EQ(found.err, "");
  EXPECT_GT(std::ranges::count(found.out, '\n'), 40);
}

TEST(Usage, KernelsListsWhatEachTakes) {
  const Shell shell;
  EXPECT_TRUE(contains(shell.run("gemmflops kernels --device cpu").out, "takes fp64, fp32"));
  const auto list = nlohmann::json::parse(shell.run("gemmflops kernels --device cpu --json").out);
  EXPECT_EQ(list.back().at("name"), "blas");
  EXPECT_EQ(list.back().at("supports").at("fp32").size(), 4U);
  // What it lists, it runs.
  const nlohmann::json& onednn = list.at(list.size() - 2).at("supports");
  const Finished run =
      shell.run("gemmflops $QUICK --n 64 --once --dtype fp32,bf16,int8 --kernel onednn --json");
  for (const Row& row : run.rows())
    EXPECT_EQ(row.ok(), onednn.contains(row.dtype.value_or(""))) << show(row);
  EXPECT_EQ(list.front().at("on"), "gpu");
  EXPECT_TRUE(list.front().at("supports").empty());
}

TEST(Usage, InfluencesAreWarnedOfAndRecorded) {
  const Finished run = Shell().run(
      "NVIDIA_TF32_OVERRIDE=0 CUBLAS_EMULATE_DOUBLE_PRECISION=1 CUDA_LAUNCH_BLOCKING=1 "
      "gemmflops $QUICK --n 8 --kernel blas --json --quiet");
  EXPECT_TRUE(contains(run.err, "warning: NVIDIA_TF32_OVERRIDE=0"));
  EXPECT_TRUE(contains(
      run.rows().at(0).environment,
      "CUBLAS_EMULATE_DOUBLE_PRECISION=1; CUDA_LAUNCH_BLOCKING=1; NVIDIA_TF32_OVERRIDE=0"));
}

TEST(Usage, WhatALibraryPrintsStaysOffStandardOutput) {
  const Finished run = Shell().run("gemmflops_rig $QUICK --n 8 --kernel chatty --json");
  EXPECT_TRUE(nlohmann::json::accept(run.out));
  EXPECT_TRUE(contains(run.err, "a library's log line"));
}

TEST(Usage, UsesOnlyTheCoresThatItMay) {
  const Finished run = Shell().run(
      "taskset -c $(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status) "
      "gemmflops $QUICK --n 8 --kernel blas --json");
  EXPECT_EQ(run.rows().at(0).processors, 1);
}

}  // namespace
}  // namespace gemmflops::test
