#include <algorithm>
#include <cmath>

#include "kernels/vendor.hpp"
#include "probe/facts.hpp"
#include "probe/precision.hpp"
#include "probe/rates.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

Results of_value(Function function, Precision precision, Exact value, Device* gpu) {
  const ExactArguments arguments{value};
  return evaluate(function, precision, std::span(&arguments, 1), gpu);
}

TEST(Facts, CoresFollowTheArchitecture) {
  const auto fact = [](const char* key, const DeviceInfo& gpu) {
    const Facts facts = gpu_facts(gpu);
    return std::ranges::find(facts, key, &Fact::key)->value;
  };
  EXPECT_EQ(fact("cores", gpu_info("GeForce GTX 970", 52, 13, 1253)), 1664);
  EXPECT_EQ(fact("cores", gpu_info("GeForce GTX 660 Ti", 30, 7, 980)), 1344);
  EXPECT_EQ(fact("cores", gpu_info("Quadro K600", 30, 1, 876)), 192);
  EXPECT_EQ(fact("tensor_cores", h100_sxm()), 528);
  EXPECT_EQ(fact("tensor_cores", gpu_info("GeForce GTX 1660 Ti", 75, 24, 1770)), 0);
  EXPECT_TRUE(fact("cores", gpu_info("Card", 990, 8, 1000)).is_null());
}

TEST(Precision, AnUlpIsThatOfTheTypeAtTheTrueValue) {
  EXPECT_EQ(ulps_between(1 + 0x1p-23, 1, Precision::kFloat), 1);
  EXPECT_EQ(ulps_between(-3 - 0x1p-50, -3, Precision::kDouble), 2);
  EXPECT_EQ(ulps_between(0x1p-149, 0, Precision::kFloat), 1);
  EXPECT_FALSE(ulps_between(INFINITY, 1, Precision::kFloat));
}

TEST(Precision, NewtonStepsFromTheFloatRootReachTheDoubleOne) {
  const double start = of_value(Function::kSqrt, Precision::kFloat, 1234567891, nullptr).cpu[0];
  EXPECT_EQ(start, 35136.41796875);
  EXPECT_EQ(newton_steps_to_sqrt(1234567891, start).back(), 35136.41830067487);
}

class Probe : public OnEachDevice {
 protected:
  static Device* gpu() { return on_gpu() ? &device() : nullptr; }
  static double on_this_side(Function function, Precision precision, Exact value) {
    const Results results = of_value(function, precision, value, gpu());
    return (on_gpu() ? results.gpu : results.cpu).at(0);
  }
};

TEST_P(Probe, KnownDigits) {
  EXPECT_EQ(on_this_side(Function::kExp, Precision::kFloat, 1e-6L),
            on_gpu() ? 1.00000107F : 1.00000095F);
  EXPECT_EQ(on_this_side(Function::kSqrt, Precision::kFloat, 3014768326492836), 54906904);
  EXPECT_EQ(on_this_side(Function::kSqrt, Precision::kDouble, 3014768326492836), 54906906);
}

TEST_P(Probe, WhatIeeeFixesIsCorrectlyRoundedAndTheSameOnBothSides) {
  for (const Function function :
       {Function::kSqrt, Function::kDiv, Function::kFma, Function::kMulAdd}) {
    for (const Accuracy& route : survey(function, 1, gpu())) {
      const bool exact = route.precision != Precision::kFast;
      EXPECT_EQ(route.gpu.value_or(route.cpu).ulps < 0.501, exact && function != Function::kMulAdd);
      EXPECT_EQ(route.differ_pct.value_or(0) == 0, exact);
    }
  }
}

// It shows that the compiler has kept the work. Other load can spoil a try, but not all of them.
TEST_P(Probe, TwiceTheLoopTakesTwiceTheTime) {
  for (const Loop& loop : loops_for(device())) {
    const int rounds = rounds_for(device(), loop, 0.005);
    double ratio = 0;
    for (int attempt = 0; attempt < 20 && std::abs(ratio - 2) > 0.3; ++attempt) {
      ratio =
          time_loop(device(), loop, 2 * rounds).seconds / time_loop(device(), loop, rounds).seconds;
    }
    EXPECT_NEAR(ratio, 2, 0.3) << loop.name;
  }
}

TEST_P(Probe, SmallFingerprintsChangeWithAnyByte) {
  constexpr Index kBytes = 10'003;
  const Buffer buffer = device().allocate(kBytes);
  device().set_bytes(buffer.get(), kBytes, 7);
  const std::uint64_t before = device().fingerprint(buffer.get(), kBytes);
  for (const Index at : {Index{0}, Index{4099}, kBytes - 1}) {
    device().set_bytes(buffer.get() + at, 1, 6);
    EXPECT_NE(device().fingerprint(buffer.get(), kBytes), before) << at;
    device().set_bytes(buffer.get() + at, 1, 7);
  }
  EXPECT_EQ(device().fingerprint(buffer.get(), kBytes), before);
}

TEST_P(Probe, SustainedRowsAreCheckedAndOnlyAGpuHasTransfers) {
  Method method;
  method.kernels = sustained_kernels();
  method = with_real_names(method, {}, GetParam(), all_kernels());
  method.sustain_seconds = 0.3;
  method.transfers = true;
  for (const Row& row :
       measure(device(), case_of({Dtype::kFp32, {}, 300, 200, 100, 1, 1, 2}, method))) {
    EXPECT_TRUE(row.ok() && row.worst_gflops > 0 && row.worst_gflops <= row.gflops &&
                row.launch_floor_ms)
        << show(row);
    // A busy machine can spoil a measured limit, which is the one excuse for naming no bound.
    const bool outran_a_limit = row.launch_floor_ms > 2 * row.time_ms.value_or(0) ||
                                row.gbytes_per_s > 2 * row.peak_gbytes_per_s.value_or(0) ||
                                row.peak_pct > 200 || row.peak_is_disturbed();
    EXPECT_NE(row.bound.has_value(), outran_a_limit) << show(row);
    EXPECT_EQ(row.transfer_ms > 0, on_gpu());
  }
}

GEMMFLOPS_ON_EACH_DEVICE(Probe);

}  // namespace
}  // namespace gemmflops::test
