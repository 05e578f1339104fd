// Ada's fp8 tensor cores keep 13 fraction bits, and Hopper's emulation of their instruction keeps
// all. So how often the mma kernel restarts its sums is held against a model of Ada's arithmetic.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <span>

#include "kernels/cuda/mma/tiles.hpp"
#include "measure/check/limits.hpp"

namespace gemmflops::test {
namespace {

double truncated(double value, double largest) {
  const double unit = largest == 0 ? 1 : std::ldexp(1, std::ilogb(largest) - 13);
  return std::trunc(value / unit) * unit;
}

/// Sixteen products and the sum so far are aligned to the largest of them, and cut off.
double ada_sum(std::span<const double> products) {
  double sum = 0;
  for (; !products.empty(); products = products.subspan(16)) {
    double largest = std::abs(sum);
    for (const double product : products.first(16)) largest = std::max(largest, std::abs(product));
    sum = truncated(sum, largest);
    for (const double product : products.first(16)) sum += truncated(product, largest);
    sum = truncated(sum, sum);
  }
  return sum;
}

double random_e4m3(std::mt19937& random, Fill fill) {
  const double value = fill == Fill::kPositive ? std::uniform_real_distribution()(random)
                                               : std::normal_distribution()(random);
  const double unit = std::ldexp(1, std::max(std::ilogb(value), -6) - 3);
  return std::round(value / unit) * unit;
}

/// The error over the check's limit, when the sums start afresh after each `run` of k.
double share_of_limit(Dtype dtype, Fill fill, std::size_t k, std::size_t run) {
  std::mt19937 random(89);
  double errors = 0;
  double squares = 0;
  for (int element = 0; element < 40; ++element) {
    std::vector<double> products(k);
    double exact = 0;
    for (double& product : products) {
      product = random_e4m3(random, fill) * random_e4m3(random, fill);
      exact += product;
    }
    float sum = 0;
    for (std::size_t first = 0; first < k; first += run)
      sum += static_cast<float>(ada_sum(std::span(products).subspan(first, run)));
    errors += std::pow(sum - exact, 2);
    squares += exact * exact;
  }
  Problem problem{dtype, {}, 40, 1, static_cast<Index>(k)};
  problem.output = Scalar::kF32;
  return std::sqrt(errors / squares) / error_limits(problem, fill).whole;
}

TEST(AdaFp8, EveryTileRestartsItsSumsOftenEnough) {
  int tiles = 0;
  for (const gpu::MmaTile& tile : gpu::kMmaTiles) {
    if (!is_fp8(tile.dtype)) continue;
    ++tiles;
    for (const Fill fill : {Fill::kNormal, Fill::kPositive}) {
      for (const std::size_t k : {128U, 2048U}) {
        const std::size_t run = tile.promotes() ? static_cast<std::size_t>(tile.depth()) : k;
        EXPECT_LT(share_of_limit(tile.dtype, fill, k, run), 0.9) << name_of(tile.dtype) << ' ' << k;
      }
    }
  }
  EXPECT_GT(tiles, 0);
}

TEST(AdaFp8, TheCheckSeesAMissingRestart) {
  EXPECT_GT(share_of_limit(Dtype::kFp8, Fill::kPositive, 2048, 2048), 1.5);
}

}  // namespace
}  // namespace gemmflops::test
