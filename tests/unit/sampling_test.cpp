#include <random>
#include <set>

#include "measure/check/verify.hpp"
#include "measure/rotation.hpp"
#include "measure/timing/sampler.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

constexpr Index kCache = Index{50} << 20;

TEST(Sampler, ReportsTheMedianAndTheInterquartileRange) {
  Sampler sampler({5, 1, 1, 100});
  for (const double seconds : {5, 1, 40, 2, 4}) {
    EXPECT_FALSE(sampler.done());
    sampler.add({seconds, {}}, 1);
  }
  EXPECT_TRUE(sampler.done());
  EXPECT_EQ(sampler.reading(1).seconds, 4);
  EXPECT_EQ(sampler.reading(1).noise, 0.75);
}

TEST(Sampler, TakesMoreSamplesOfANoisierKernelUntilItsPatienceEnds) {
  const auto samples_at = [](double spread) {
    std::mt19937 random(3);
    Sampler sampler({std::nullopt, 1, 3, 10});
    while (!sampler.done()) {
      sampler.add({2e-3 * (1 + spread * static_cast<double>(random() % 1000) / 1000), {}},
                  1.0 / 256);
    }
    return sampler.count();
  };
  EXPECT_EQ(samples_at(0.001), 11);
  EXPECT_GT(samples_at(0.05), 30);
  EXPECT_LT(samples_at(0.05), 256);
  EXPECT_EQ(samples_at(1), 256);
}

TEST(Rotation, KeepsInputsColdWithinItsMemoryBudget) {
  std::mt19937 random(4);
  const auto size = [&] { return Index{1} << random() % 16; };
  for (int round = 0; round < 5000; ++round) {
    const Case job = case_of({Dtype::kBf16, {}, size(), size(), size()}, timed({}));
    const double spare = round % 2 == 0 ? 7e10 : static_cast<double>(random() % (1 << 28));
    const Rotation rotation = plan_rotation(job, kCache, spare, 989e3);
    const double inputs = job.problem.input_bytes();
    EXPECT_LE((rotation.input_copies - 1) * inputs +
                  (rotation.output_copies - 1) * (job.problem.c().bytes() + kGuardBytes),
              std::min(spare, kCopyBudgetBytes));
    const bool reused = rotation.most_launches > rotation.input_copies;
    EXPECT_TRUE(!reused || rotation.input_copies * inputs >= 2 * kCache);

    const int launches =
        1 + static_cast<int>(random() % static_cast<unsigned>(rotation.most_launches));
    std::multiset<int> outputs;
    for (int launch = 0; launch < launches; ++launch) {
      outputs.insert(rotation.output_of(launch, launches));
    }
    EXPECT_LT(*outputs.rbegin(), std::min(launches, rotation.output_copies));
    EXPECT_EQ(*outputs.rbegin() + 1, std::set(outputs.begin(), outputs.end()).size());
    if (rotation.output_copies < 3) continue;
    EXPECT_EQ(outputs.count(rotation.output_of(0, launches)), 1U);
    EXPECT_EQ(outputs.count(rotation.output_of(launches - 1, launches)), 1U);
  }
}

// A kernel may mark its large input to leave L2 first, and the small one would then stay there.
TEST(Rotation, ASmallInputDrivesItselfOutOfAGpusCache) {
  const auto rotation_of = [](const Case& job, double spare) {
    return cool_each_input(plan_rotation(job, kCache, spare, 989e3), job, kCache, spare);
  };
  Case deep = case_of({Dtype::kBf16, {}, 64, 1024, 29696}, timed({}));
  for (const MatrixDesc& input : {deep.problem.a(), deep.problem.b()})
    EXPECT_GE(rotation_of(deep, 7e10).copies_of(input.bytes()) * input.bytes(), 2 * kCache);
  deep.cache = Cache::kWarm;
  EXPECT_EQ(rotation_of(deep, 7e10).copies_of(deep.problem.a().bytes()), 1);

  std::mt19937 random(5);
  const auto size = [&] { return Index{1} << random() % 16; };
  for (int round = 0; round < 2000; ++round) {
    const Case job = case_of({Dtype::kBf16, {}, size(), size(), size()}, timed({}));
    const double spare = round % 2 == 0 ? 7e10 : static_cast<double>(random() % (1 << 28));
    const Rotation rotation = rotation_of(job, spare);
    double bytes = (rotation.output_copies - 1) * (job.problem.c().bytes() + kGuardBytes);
    for (const MatrixDesc& input : {job.problem.a(), job.problem.b()}) {
      EXPECT_GE(rotation.copies_of(input.bytes()), rotation.input_copies);
      bytes += (rotation.copies_of(input.bytes()) - 1) * input.bytes();
    }
    EXPECT_LE(bytes, std::min(spare, kCopyBudgetBytes));
  }
}

TEST(Workload, RotatesAndChangesEachInputOnItsOwnRing) {
  DeviceInfo card = h100_sxm();
  card.cache_bytes = 1 << 16;
  ScriptedGpu gpu(card);
  // A has 4 KiB, and B 64.
  Workload workload(gpu, case_of({Dtype::kFp32, {}, 16, 256, 64}, timed({})));
  workload.fill_inputs(Fill::kNormal, 1, 2);
  workload.extend_inputs(100);
  const std::vector<Operands> launches = workload.operands(100);
  std::set<const void*> of_a;
  std::set<const void*> of_b;
  for (const Operands& operands : launches) {
    of_a.insert(operands.a);
    of_b.insert(operands.b);
  }
  EXPECT_EQ(of_a.size(), 32U);
  EXPECT_EQ(of_b.size(), 3U);

  const auto a_of = [&](std::size_t launch) { return gpu.read_bytes(launches[launch].a, 4096); };
  const std::vector<std::uint8_t> first = a_of(0);
  const std::vector<std::uint8_t> last = a_of(31);
  workload.change_input(0, 63, 7);
  EXPECT_NE(a_of(31), last);
  EXPECT_EQ(a_of(0), first);
  EXPECT_TRUE(workload.restore_inputs());
  EXPECT_EQ(a_of(31), last);
}

TEST(Rotation, WarmCacheReusesOneSetOfInputs) {
  Case job = case_of({Dtype::kFp32, {}, 256, 256, 256}, timed({}));
  job.cache = Cache::kWarm;
  EXPECT_EQ(plan_rotation(job, kCache, 7e10, 67e3).input_copies, 1);
}

TEST(Verify, WithoutTimeItStillTakesTheCornersAndScansForNan) {
  Device& cpu = *open_once(DeviceKind::kCpu);
  const Index side = Index{kCheckTile} * (8 + cpu.info().processors) + 1;
  const Problem problem{Dtype::kFp32, {}, side, side, 2};
  Workload workload(cpu, case_of(problem, once({})));
  const Operands operands = workload.operands(1)[0];
  const auto verify_with = [&](Index index, float value) {
    workload.fill_inputs(Fill::kNormal, 1, 1);
    workload.poison_outputs(1);
    planted_on_cpu(Bug::kNone, problem, operands);
    if (index >= 0) static_cast<float*>(operands.c)[index] = value;
    return verify_batch(workload, 1, {0, 0, [] {}});
  };
  const Verdict right = verify_with(-1, 0);
  EXPECT_FALSE(right.fault);
  EXPECT_LT(right.checked_pct, 50);
  for (const Index corner : {Index{0}, side - 1, side * (side - 1), side * side - 1}) {
    EXPECT_TRUE(contains(verify_with(corner, 99).fault, "is 99 and should be"));
  }
  EXPECT_TRUE(contains(verify_with(side * 300 + 200, NAN).fault, "C[300, 200] is NaN"));
}

}  // namespace
}  // namespace gemmflops::test
