// The code for CPUs with narrower vectors than this one's.
#include "device/cpu/vectors.hpp"

#include <utility>

#include "device/cpu/loops.hpp"
#include "tests/support/cases.hpp"

namespace gemmflops::test {
namespace {

class VectorWidth : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (vector_bits() < 8 * GetParam()) GTEST_SKIP() << "this CPU has no such vectors";
    before_ = std::exchange(most_vector_bytes, GetParam());
    ASSERT_EQ(vector_bits(), 8 * GetParam());
  }
  void TearDown() override { most_vector_bytes = before_; }

 private:
  int before_ = most_vector_bytes;
};
INSTANTIATE_TEST_SUITE_P(, VectorWidth, ::testing::Values(16, 32, 64),
                         ::testing::PrintToStringParamName());

TEST_P(VectorWidth, KernelsAreRightAndTheReferenceStillFindsABug) {
  for (const Dtype dtype : {Dtype::kFp32, Dtype::kFp64}) {
    for (const Index n : {1, 33, 131}) {
      const Case job =
          case_of({dtype, {}, 9, n, 70, 2, 2, -3}, once({"tiled", "blas", "drops-tail"}));
      const std::vector<Row> rows = measure(*open_once(DeviceKind::kCpu), job);
      EXPECT_TRUE(rows[0].ok() && rows[1].ok()) << show(rows[0]) << show(rows[1]);
      EXPECT_TRUE(failed_as(rows[2], status::kWrong, "and should be"));
    }
  }
}

TEST_P(VectorWidth, ThePeaksLoopCountsItsOwnLanes) {
  const double per_lane = flop_per_round<float>(Operation::kMultiplyAdd) / (GetParam() / 4.0);
  EXPECT_TRUE(per_lane == 2 * 12 || per_lane == 2 * 24) << per_lane;
  spin<float>(Operation::kMultiplyAdd, 100);
}

}  // namespace
}  // namespace gemmflops::test
