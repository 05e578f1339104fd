// `split` on inputs that no --fill gives.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "kernels/cuda/split/split.hpp"
#include "tests/support/cases.hpp"

namespace gemmflops::test {
namespace {

constexpr Index kM = 96;
constexpr Index kN = 80;
constexpr Index kK = 512;

/// Changes a normal value, given its row (of m or of n) and its place along k.
using Shaper = std::function<float(float value, Index row, Index depth)>;

float unchanged(float value, Index /*row*/, Index /*depth*/) { return value; }

class Split : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!IsSkipped() && gpu().info().compute_capability != 90) GTEST_SKIP() << "needs a Hopper GPU";
  }

  static std::vector<float> multiply(const Launcher& launcher, const Problem& problem,
                                     const std::vector<float>& a, const std::vector<float>& b) {
    const auto upload = [](const std::vector<float>& values) {
      Buffer buffer = gpu().allocate(4 * std::ssize(values));
      EXPECT_EQ(cudaMemcpy(buffer.get(), values.data(), 4 * values.size(), cudaMemcpyHostToDevice),
                cudaSuccess);
      return buffer;
    };
    std::vector<float> c(static_cast<std::size_t>(problem.c_elements()), -1);
    const std::array buffers{upload(a), upload(b), upload(c)};
    launcher.launch({buffers[0].get(), buffers[1].get(), nullptr, buffers[2].get()}, nullptr);
    EXPECT_EQ(cudaMemcpy(c.data(), buffers[2].get(), 4 * c.size(), cudaMemcpyDeviceToHost),
              cudaSuccess);
    return c;
  }

  /// Each element is within a few fp32 roundings of Σ|a·b|, or is the infinity or NaN it should be.
  static void expect_fp32_accuracy(const Shaper& shape_a, const Shaper& shape_b) {
    for (const Layout layout : {layout_at(1), layout_at(2)}) {
      const Problem problem{Dtype::kFp32, layout, kM, kN, kK};
      std::mt19937 random(6);
      std::normal_distribution<float> normal;
      std::vector<float> a(kM * kK);
      std::vector<float> b(kK * kN);
      const auto at = [](std::vector<float>& matrix, Index index) -> float& {
        return matrix[static_cast<std::size_t>(index)];
      };
      for (Index depth = 0; depth < kK; ++depth) {
        for (Index i = 0; i < kM; ++i)
          at(a, problem.a_index(0, i, depth)) = shape_a(normal(random), i, depth);
        for (Index j = 0; j < kN; ++j)
          at(b, problem.b_index(0, depth, j)) = shape_b(normal(random), j, depth);
      }
      std::vector<float> c = multiply(gpu::prepare_split(problem, gpu()).at(0), problem, a, b);
      for (Index index = 0; index < kM * kN; ++index) {
        double sum = 0;
        double magnitude = 0;
        for (Index depth = 0; depth < kK; ++depth) {
          const double product = double{at(a, problem.a_index(0, index / kN, depth))} *
                                 at(b, problem.b_index(0, depth, index % kN));
          sum += product;
          magnitude += std::abs(product);
        }
        const double value = at(c, index);
        ASSERT_TRUE(std::isfinite(sum) ? std::abs(value - sum) <= 0x1p-19 * magnitude
                                       : value == sum || (std::isnan(value) && std::isnan(sum)))
            << name_of(layout) << " element " << index << " is " << value << ", not " << sum;
      }
    }
  }
};

TEST_F(Split, SmallRowsOfVeryDifferentSizes) {
  const Shaper by_row = [](float value, Index row, Index) {
    return std::ldexp(value, static_cast<int>(row % 80) - 40);
  };
  expect_fp32_accuracy(by_row, by_row);
}

TEST_F(Split, SmallTinyValuesMeetHugeOnes) {
  const auto by_depth = [](int sign) {
    return [sign](float value, Index, Index depth) {
      return std::ldexp(value, sign * (static_cast<int>(depth % 61) - 30));
    };
  };
  expect_fp32_accuracy(by_depth(1), by_depth(-1));
}

TEST_F(Split, SmallOneTinyValuePickedOutByAnIdentity) {
  expect_fp32_accuracy(
      [](float value, Index row, Index depth) { return row == depth ? value * 1e-9F : value; },
      [](float, Index row, Index depth) { return row == depth ? 1.0F : 0.0F; });
}

TEST_F(Split, SmallEndsOfTheRange) {
  expect_fp32_accuracy([](float value, Index, Index) { return value * 5e37F; },
                       [](float value, Index, Index) { return value * 1e-40F; });
}

TEST_F(Split, SmallInfinitiesNansAndZeroRows) {
  expect_fp32_accuracy(
      [](float value, Index row, Index depth) {
        return depth != 7 || row > 1 ? value : row == 0 ? INFINITY : NAN;
      },
      unchanged);
  expect_fp32_accuracy([](float value, Index row, Index) { return row % 2 == 0 ? 0 : value; },
                       unchanged);
}

TEST_F(Split, MediumFallBackAfterASecondLaunch) {
  const Problem problem{Dtype::kFp32, layout_at(1), 128, 128, 128, gpu().info().processors / 4};
  const std::vector<float> ones(static_cast<std::size_t>(problem.c_elements()), 1);
  std::vector<float> a = ones;
  a.back() = INFINITY;
  const std::vector<float> c =
      multiply(gpu::split_launcher(problem,
                                   {.kernel = gpu::NativeKernel::kWgmma,
                                    .rows = 64,
                                    .columns = 64,
                                    .depth = 32,
                                    .cluster_down = 2,
                                    .cluster_across = 2,
                                    .arithmetic = gpu::Arithmetic::kFp16x3},
                                   gpu()),
               problem, a, ones);
  EXPECT_EQ(std::count(c.begin(), c.end() - 128, 128.0F), problem.c_elements() - 128);
  EXPECT_EQ(std::count(c.end() - 128, c.end(), INFINITY), 128);
}

// A fall-back would have plain fp32's error, so this also shows that every fill takes the fast
// path.
TEST_F(Split, HasLessErrorThanCublasAndItsOwnPeak) {
  for (const Fill fill : {Fill::kNormal, Fill::kUniform, Fill::kPositive}) {
    const Case job = case_of({Dtype::kFp32, {}, 2048, 2048, 1024}, once({"split", "cublas"}), fill);
    const std::vector<Row> rows = measure(gpu(), job);
    EXPECT_LT(rows[0].rel_error, 0.7 * rows[1].rel_error.value_or(0)) << show(rows[0]);
    EXPECT_TRUE(rows[0].ok() && rows[0].math == "fp16x3" && contains(rows[0].notes, "emulated"));
    EXPECT_TRUE(contains(rows[0].peak_basis, "/ 3 products"));
  }
}

}  // namespace
}  // namespace gemmflops::test
