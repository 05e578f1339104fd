#include "core/routing.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cuda/cublas/call_list.hpp"
#include "kernels/registry.hpp"
#include "measure/rotation.hpp"
#include "results/formats.hpp"
#include "results/reading.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

using Offsets = std::vector<std::int32_t>;

Problem routed(Index m, Index experts, Routing routing, std::uint32_t seed = 1) {
  return {.layout = {},
          .m = m,
          .n = 64,
          .k = 32,
          .experts = experts,
          .routing = routing,
          .routing_seed = seed};
}

double deviation_of(const Problem& problem, double (*of_rows)(double)) {
  const Offsets offsets = expert_offsets(problem);
  double sum = 0;
  double squares = 0;
  for (std::size_t end = 1; end < offsets.size(); ++end) {
    const double value = of_rows(offsets[end] - offsets[end - 1]);
    sum += value / real(problem.experts);
    squares += value * value / real(problem.experts);
  }
  return std::sqrt(squares - sum * sum);
}

TEST(Routing, EveryRowHasOneExpertAtAnySize) {
  for (const Routing routing : {Routing::kEven, Routing::kRandom, Routing::kSkewed}) {
    for (const Index m : {Index{1}, Index{1000}, kMaxExtent}) {
      for (const Index experts : {Index{1}, Index{7}, kMaxExperts}) {
        const Offsets offsets = expert_offsets(routed(m, experts, routing));
        EXPECT_TRUE(std::ssize(offsets) == experts + 1 && offsets.front() == 0 &&
                    offsets.back() == m && std::ranges::is_sorted(offsets));
      }
    }
  }
}

TEST(Routing, IsTheSameOnEveryMachineAndFollowsTheSeed) {
  EXPECT_EQ(expert_offsets(routed(10, 4, Routing::kEven)), (Offsets{0, 2, 5, 7, 10}));
  EXPECT_EQ(expert_offsets(routed(400, 4, Routing::kRandom)), (Offsets{0, 87, 184, 284, 400}));
  EXPECT_EQ(expert_offsets(routed(400, 4, Routing::kSkewed)), (Offsets{0, 29, 105, 162, 400}));
  EXPECT_NE(expert_offsets(routed(400, 4, Routing::kRandom, 2)),
            expert_offsets(routed(400, 4, Routing::kRandom)));
}

TEST(Routing, RandomIsMultinomialAndSkewedLogNormal) {
  for (const Index mean : {4, 10000}) {
    EXPECT_NEAR(deviation_of(routed(4096 * mean, 4096, Routing::kRandom),
                             [](double rows) { return rows; }) /
                    std::sqrt(real(mean)),
                1, 0.05);
  }
  EXPECT_NEAR(deviation_of(routed(1 << 30, 4096, Routing::kSkewed),
                           [](double rows) { return std::log(rows); }),
              1, 0.05);
}

TEST(Traffic, HasNoGapsAndNoExpertWithoutRows) {
  Problem problem = routed(3, 100, Routing::kEven);
  problem.dtype = Dtype::kFp8;
  problem.scale = Scale::kRow;
  problem.epilogue.bias = true;
  problem.lda = problem.ldb = problem.ldc = 1000;
  const double bytes = 3 * (32 + 4 + 64 * 2) + 3 * (64 * 32 + 64 * 4 + 64 * 2);
  EXPECT_EQ(Traffic(problem).total(), bytes);

  ScriptedGpu gpu(h100_sxm());
  gpu.seconds = [](const Problem&, bool) { return 1e-3; };
  const Row row =
      measure(gpu, case_of(problem, timed({"right"})), kernels_for_scripted_gpu()).at(0);
  EXPECT_NEAR(row.gbytes_per_s.value_or(0), bytes / 1e-3 / 1e9, 1e-8) << show(row);
  EXPECT_FALSE(read_results(json_line(row)).contradiction);
}

TEST(Traffic, IdleExpertsDoNotDriveTheOthersOutOfTheCache) {
  const Case job = case_of(routed(2, 1000, Routing::kEven), timed({}));
  const Rotation rotation = plan_rotation(job, 1 << 16, 1e9, std::nullopt);
  EXPECT_GE(rotation.input_copies * Traffic(job.problem).inputs(), 2 << 16);
}

TEST(CublasCalls, WithRowScalesEachRowIsWrittenLastByItsOwnExpert) {
  Problem problem = routed(50, 23, Routing::kSkewed);
  problem.dtype = Dtype::kFp8;
  problem.layout = {false, true};
  problem.scale = Scale::kRow;
  std::vector<Index> writers(50, -1);
  for (const gpu::cublas::Call& call : gpu::cublas::calls_of(problem)) {
    EXPECT_EQ(call.a_scales % 16, 0);
    EXPECT_EQ(call.a_scales / 4, call.a / problem.k);
    std::fill_n(writers.begin() + call.c / problem.c().pitch_bytes(), call.rows,
                call.b / problem.b().matrix_bytes());
  }
  const Offsets offsets = expert_offsets(problem);
  for (Index row = 0; row < 50; ++row)
    EXPECT_EQ(writers.begin()[row], expert_of_row(offsets.data(), problem.experts, row));
}

TEST(CublasCalls, ItsRulesForScalesAreStated) {
  const auto refusal = [](Scale scale, Index m, Index batch, Index experts) {
    const Problem problem{.dtype = Dtype::kFp8,
                          .layout = {false, true},
                          .m = m,
                          .n = 64,
                          .k = 64,
                          .batch = batch,
                          .scale = scale,
                          .experts = experts};
    return find_kernel(all_kernels(), "cublas", DeviceKind::kGpu)
        ->support.refusal(problem, h100_sxm());
  };
  EXPECT_FALSE(refusal(Scale::kBlock, 16, 1, 1));
  EXPECT_FALSE(refusal(Scale::kRow, 1, 1, 8));
  EXPECT_TRUE(contains(refusal(Scale::kBlock, 1, 1, 1), "multiple of 4"));
  EXPECT_TRUE(contains(refusal(Scale::kBlock, 16, 1, 8), "one expert's rows"));
  EXPECT_TRUE(contains(refusal(Scale::kTensor, 16, 2, 1), "batch"));
}

}  // namespace
}  // namespace gemmflops::test
