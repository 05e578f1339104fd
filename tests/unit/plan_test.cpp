#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/values.hpp"
#include "tests/support/cases.hpp"
#include "util/errors.hpp"

namespace gemmflops::test {
namespace {

using Sizes = std::vector<Index>;

Plan plan(const Request& request) {
  return make_plan(
      request,
      {{"naive", "tiled", "blas", "cublas"}, {"naive", "tiled", "blas"}, {"tiled", "blas"}, 1024});
}

TEST(Sizes, ListsAndRangesIncludeTheirEnds) {
  EXPECT_EQ(parse_sizes("4096"), Sizes{4096});
  EXPECT_EQ(parse_sizes("4k, 1K"), (Sizes{4096, 1024}));
  EXPECT_EQ(parse_sizes("256:2k:x2"), (Sizes{256, 512, 1024, 2048}));
  EXPECT_EQ(parse_sizes("10:35:10,7:8"), (Sizes{10, 20, 30, 7, 8}));
  EXPECT_EQ(parse_sizes("2147483647:2147483647:x2147483647"), Sizes{kMaxExtent});
  EXPECT_THROW(parse_sizes("2097152k"), BadInput);
  EXPECT_THROW(parse_sizes("1:2147483647"), BadInput);
}

TEST(Sizes, RandomRangesMatchAPlainLoop) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Index first = 1 + static_cast<Index>(random() % 5000);
    const Index last = first + static_cast<Index>(random() % 5000);
    const Index step = 2 + static_cast<Index>(random() % 40);
    const bool geometric = round % 2 == 0;
    Sizes expected;
    for (Index size = first; size <= last; size = geometric ? size * step : size + step) {
      expected.push_back(size);
    }
    EXPECT_EQ(parse_sizes(fmt::format("{}:{}:{}{}", first, last, geometric ? "x" : "", step)),
              expected);
  }
}

TEST(Sizes, RandomTextIsRefusedOrGivesSizesInRange) {
  std::mt19937 random(2);
  constexpr std::string_view kLetters = "0112345899,,::xk-. e";
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text(random() % 14, ' ');
    for (char& letter : text) letter = kLetters[random() % kLetters.size()];
    try {
      const Sizes sizes = parse_sizes(text);
      ++accepted;
      ASSERT_FALSE(sizes.empty()) << text;
      EXPECT_GE(std::ranges::min(sizes), 1) << text;
      EXPECT_LE(std::ranges::max(sizes), kMaxExtent) << text;
      EXPECT_EQ(text.find_first_of("-.e"), std::string::npos) << text;
    } catch (const BadInput&) {
      ++refused;
    }
  }
  EXPECT_GT(accepted, 1000);
  EXPECT_GT(refused, 1000);
}

TEST(Values, SpellingsAndTimes) {
  EXPECT_EQ(parse_dtype("BFloat16"), Dtype::kBf16);
  EXPECT_EQ(parse_dtype("double"), Dtype::kFp64);
  EXPECT_EQ(parse_dtype("fp8-fast"), Dtype::kFp8Fast);
  EXPECT_THROW(parse_dtype(""), BadInput);
  EXPECT_EQ(parse_seconds("500ms"), 0.5);
  EXPECT_EQ(parse_seconds("5m"), 300);
  EXPECT_EQ(parse_seconds("2.5"), 2.5);
  EXPECT_EQ(parse_shape("2×3X4k").k, 4096);
}

TEST(Plan, OmittedSizesFollowNAndGivenOnesAreCrossed) {
  Request request;
  request.axes["m"] = {"1,2"};
  request.axes["n"] = {"30", "40"};
  std::vector<Sizes> shapes;
  for (const Case& job : plan(request).cases) {
    shapes.push_back({job.problem.m, job.problem.n, job.problem.k});
  }
  EXPECT_EQ(shapes, (std::vector<Sizes>{{1, 30, 30}, {1, 40, 40}, {2, 30, 30}, {2, 40, 40}}));
}

TEST(Plan, DefaultsDependOnDeviceAndDtype) {
  Request request;
  request.axes["dtype"] = {"bf16,int8,fp8"};
  const std::vector<Case> cases = plan(request).cases;
  ASSERT_EQ(cases.size(), 3U);
  EXPECT_EQ(cases[0].problem.m, 1024);
  EXPECT_EQ(name_of(cases[0].problem.layout), "nn");
  EXPECT_EQ(name_of(cases[1].problem.layout), "nt");
  EXPECT_EQ(name_of(cases[2].problem.layout), "nt");
  EXPECT_EQ(cases[0].method->kernels, (std::vector<std::string>{"tiled", "blas"}));
}

TEST(Plan, EveryListIsCrossed) {
  Request request;
  request.shape = {"1x2x3", "4x5x6"};
  request.axes["dtype"] = {"fp32,fp64"};
  request.axes["layout"] = {"nn,tt,tn"};
  request.axes["batch"] = {"1:2"};
  request.axes["fill"] = {"zeros,uniform"};
  request.axes["cache"] = {"cold,warm"};
  EXPECT_EQ(plan(request).cases.size(), 96U);
}

TEST(Plan, NamingABaselineRunsIt) {
  Request request;
  request.kernel = {"tiled,all"};
  request.baseline = "cublas";
  EXPECT_EQ(plan(request).cases[0].method->kernels,
            (std::vector<std::string>{"tiled", "naive", "blas", "cublas"}));
}

TEST(Plan, AListThatLooksLikeOneNumberGetsANotice) {
  Request request;
  request.axes["n"] = {"8,192"};
  EXPECT_TRUE(contains(plan(request).notices.at(0), "two sizes"));
  request.axes["n"] = {"64,128"};
  EXPECT_TRUE(plan(request).notices.empty());
}

}  // namespace
}  // namespace gemmflops::test
