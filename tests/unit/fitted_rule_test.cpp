// The rule against measured times, on shapes that took no part in its fit.
#include <gtest/gtest.h>

#include <filesystem>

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

}  // namespace
}  // namespace gemmflops::test
