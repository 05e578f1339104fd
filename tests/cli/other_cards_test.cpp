// What the owner of another card would type first, on a script of that card.
#include "tests/support/other_cards.hpp"

#include <fmt/format.h>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class Owner {
 public:
  explicit Owner(std::string cards) : cards_(std::move(cards)) {}

  [[nodiscard]] Finished run(const std::string& arguments) const {
    return shell.run(
        fmt::format("RIG_CARDS='{}' LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH "
                    "env -u CUDA_VISIBLE_DEVICES -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "
                    "gemmflops_rig {}",
                    cards_, arguments));
  }

  /// All that a command prints, which must succeed and alarm nobody.
  [[nodiscard]] std::string calmly(const std::string& arguments) const {
    const Finished finished = run(arguments);
    std::string text = finished.out + finished.err;
    // The sanitizers' build has this warning, which is not about the card.
    if (const auto at = text.find("warning: debug build"); at != std::string::npos)
      text.erase(at, text.find('\n', at) - at);
    EXPECT_EQ(finished.exit_code, 0) << text;
    for (const char* alarm : {"warning", "throttled", "disturbed", "maximum", "emulation"})
      EXPECT_FALSE(contains(text, alarm)) << text;
    return text;
  }

  Shell shell;

 private:
  std::string cards_;
};

/// The CPU does a scripted card's work, so the load is cut to a few slices of a tiny product.
std::string node_check(double tflops) {
  return fmt::format("--config node-check --n 4 --sustain {:.9f} -o node.jsonl", 5e-3 / tflops);
}

class Walk : public ::testing::TestWithParam<OtherCard> {};

TEST_P(Walk, AHealthyCardRaisesNoAlarm) {
  const OtherCard& card = GetParam();
  const bool has_tensor_peak = card.compute_capability != 121;
  const Owner owner(card.name);

  EXPECT_TRUE(contains(owner.calmly("--n 4 --samples 2 -o first.jsonl"), card.name));
  const std::vector<Row> first = owner.shell.rows_in("first.jsonl");
  EXPECT_EQ(first.size(), 4U);
  for (const Row& row : first)
    EXPECT_TRUE(row.peak_pct > 30 && row.peak_pct < 100 && !row.notes) << show(row);

  EXPECT_TRUE(contains(owner.calmly("device --device 0"),
                       has_tensor_peak ? "(tensor cores, datasheet clock)" : "--peak sets one"));

  EXPECT_TRUE(contains(owner.calmly(node_check(card.tensor_tflops)), "slowest second"));
  const Row loaded = owner.shell.rows_in("node.jsonl").at(0);
  EXPECT_EQ(loaded.dtype, card.compute_capability == 75 ? "fp16" : "bf16");
  EXPECT_EQ(loaded.throttle, card.throttle == 0 ? "none" : "power_cap");
  EXPECT_TRUE(contains(owner.calmly("check node.jsonl --expect 1"), "Passed"));
  const Finished floor = owner.run("check node.jsonl --min-peak-pct 55");
  EXPECT_TRUE(contains(floor.out, has_tensor_peak ? "Passed" : "may be healthy, but has no known"));
  if (!has_tensor_peak) return;
  EXPECT_TRUE(loaded.peak_at_clock_pct > 85 && loaded.peak_at_clock_pct < 100) << show(loaded);
  EXPECT_EQ(loaded.peak_pct > 100, bool(contains(loaded.notes, "ran above the clock")));
}

INSTANTIATE_TEST_SUITE_P(, Walk, ::testing::ValuesIn(kOtherCards), [](const auto& entry) {
  const std::string name = entry.param.name;
  const std::string model = name.substr(name.rfind(' ') + 1);
  return model.substr(0, model.find('-'));
});

TEST(OtherCards, OnlyTuringFallsBackToFp16AndOnlyWhereTheSuiteAllowsIt) {
  const Owner owner("NVIDIA L4,Tesla T4");
  const auto dtypes = [&](const std::string& arguments) {
    const Finished run = owner.run("--device all --dry-run --json " + arguments + " >plan.json");
    EXPECT_EQ(bool(contains(run.err, "GPU 1 has no tensor cores for bf16, so it runs fp16")),
              bool(contains(owner.shell.read("plan.json"), "fp16")));
    return owner.shell
        .run(R"sh(grep -oP '"(dtype|device)": ?"\K\w+' plan.json | paste - - | sort -u | xargs)sh")
        .out;
  };
  EXPECT_EQ(dtypes("--config node-check"), "bf16 0 fp16 1\n");
  EXPECT_EQ(dtypes("--config peak"), "bf16 0 fp16 1\n");
  EXPECT_EQ(dtypes("--config peak --dtype bf16"), "bf16 0 bf16 1\n");
  EXPECT_EQ(dtypes("--config cliffs"), "bf16 0 bf16 1\n");
}

TEST(OtherCards, ALimitThatWasLoweredIsNoCardsOwnCap) {
  const auto throttle = [](const std::string& default_limit_w) {
    return Shell()
        .run("FAKE_DEFAULT_LIMIT_W=" + default_limit_w +
             " LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH RIG_CLOCK_MHZ=1900 gemmflops_rig "
             "--device 1 --n 4 --kernel tiled --sustain 0.3 --json")
        .rows()
        .at(0)
        .throttle;
  };
  EXPECT_EQ(throttle("350"), "power_cap");
  EXPECT_EQ(throttle("700"), "power_cap; lowered_limit");
}

}  // namespace
}  // namespace gemmflops::test
