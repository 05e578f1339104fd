// The rule against measured times.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "tests/support/scripted_gpu.hpp"
#include "tests/support/shell.hpp"
#include "tools/refit/timings.hpp"

namespace gemmflops::test {
namespace {

TEST(FittedRule, LosesLittleOnShapesThatItHasNotSeen) {
  int files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(GEMMFLOPS_SOURCE_DIR "/tools/refit/timings/held-out")) {
    ++files;
    const std::vector<refit::TimedShape> shapes = refit::read_timings(file.path());
    ASSERT_GT(shapes.size(), 250U);
    int large_losses = 0;
    for (const refit::TimedShape& shape : shapes) {
      // Or else the kernels have changed since, and must be timed again.
      ASSERT_GE(shape.tilings.size(), 3U) << refit::timings_line(shape);
      large_losses += shape.choice({}).microseconds > 1.1 * shape.fastest().microseconds ? 1 : 0;
    }
    EXPECT_LT(refit::mean_loss(shapes, {}), 1.03) << file;
    EXPECT_LT(large_losses, 25) << file;
  }
  EXPECT_GT(files, 0);
}

// A fit can gain on average and still lose on a case that everyone runs.
TEST(FittedRule, LosesLittleOnEachTimedShapeOfVersusCublas) {
  int cases = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(GEMMFLOPS_SOURCE_DIR "/tools/refit/timings/fit")) {
    if (!file.path().string().ends_with("-named.csv")) continue;
    for (const refit::TimedShape& shape : refit::read_timings(file.path())) {
      if (shape.label != "suite") continue;
      ++cases;
      EXPECT_LT(shape.choice({}).microseconds / shape.fastest().microseconds, 1.03)
          << refit::timings_line(shape);
    }
  }
  EXPECT_GT(cases, 40);
}

TEST(FittedRule, TimesOfOtherCardsKernelsAreReadBackOnceEach) {
  const Shell shell;
  const std::filesystem::path path = shell.folder() / "timings.csv";
  using enum gpu::NativeKernel;
  for (const auto& [dtype, on_hopper, elsewhere] :
       {std::tuple{Dtype::kFp64, kDmma, kMma}, {Dtype::kFp32, kFfma, kRegister}}) {
    const Problem problem{dtype, {}, 1024, 1024, 1024};
    const std::vector<DeviceInfo> views = refit::views_of(h100_sxm(), problem);
    ASSERT_EQ(views.size(), 2U);
    std::ofstream file(path);
    file << refit::kTimingsHeader << '\n';
    for (const DeviceInfo& card : views) {
      const gpu::Tiling first =
          gpu::first_choice(gpu::native_tilings(problem, card), problem, card);
      file << refit::timings_line({"square", problem, card, 0, {{first, 50}}});
    }
    file.close();

    std::vector<gpu::NativeKernel> kernels;
    for (const refit::TimedShape& shape : refit::read_timings(path)) {
      for (const refit::Timed& timed : shape.tilings) kernels.push_back(timed.tiling.kernel);
    }
    EXPECT_EQ(kernels, std::vector({on_hopper, elsewhere}));
  }
  EXPECT_EQ(refit::views_of(h100_sxm(), {Dtype::kBf16, {}}).size(), 1U);
}

}  // namespace
}  // namespace gemmflops::test
