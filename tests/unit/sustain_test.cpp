#include "measure/timing/sustain.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

constexpr Problem kSmall{Dtype::kFp32, {}, 16, 16, 16};

Case sustained(const char* kernel, double seconds) {
  Method method;
  method.kernels = {kernel};
  method.sustain_seconds = seconds;
  return case_of(kSmall, method);
}

/// A right kernel, after whose every launch `meddle` is called with the launch's number.
template <class Meddle>
Row run_meddled(const Meddle& meddle) {
  ScriptedGpu gpu(h100_sxm());
  gpu.seconds = [](const Problem&, bool) { return 0.1; };
  int launches = 0;
  const Kernel kernel = kernel_of("k", DeviceKind::kGpu,
                                  [&](const Problem& problem, const Operands& operands, void*) {
                                    planted_on_cpu(Bug::kNone, problem, operands);
                                    meddle(++launches, operands);
                                  });
  return measure(gpu, sustained("k", 10), {kernel}).at(0);
}

TEST(Endurance, SettlesOnTheSecondHalfAndRemembersTheWorst) {
  Endurance endurance;
  for (int slice = 0; slice < 100; ++slice) {
    const bool stalls = slice >= 20 && slice < 40;
    const double launches = stalls ? 50 : slice < 10 ? 200 : 100;
    const std::uint64_t reasons = 0x4U | (stalls ? 0x20U : 0U) | (slice == 70 ? 0x8U : 0U);
    endurance.add({0.125, slice < 50 ? 1900 : 1400}, launches,
                  {slice < 10 ? 100 : 690, stalls ? 88 : 60, reasons});
  }
  const Settled settled = endurance.settled();
  EXPECT_DOUBLE_EQ(settled.reading.seconds, 1.25e-3);
  EXPECT_DOUBLE_EQ(settled.slowest_seconds, 2.5e-3);
  EXPECT_TRUE(settled.reading.clock_mhz == 1400 && settled.sensors.power_w == 690 &&
              settled.sensors.temperature_c == 88);
  EXPECT_EQ(throttle_in_words(settled.sensors.throttle.value_or(0)), "power_cap; sw_thermal");
}

TEST(Sustain, ARowHasPowerWhereItCanBeRead) {
  ScriptedGpu gpu(h100_sxm());
  const Row without = measure(gpu, sustained("tiled", 3), kernels_for_scripted_gpu()).at(0);
  EXPECT_TRUE(without.ok() && without.mode == "sustained" && without.sustain_s == 3)
      << show(without);
  EXPECT_FALSE(without.power_w || without.gflops_per_w || without.temperature_c ||
               without.throttle);
  gpu.sensors = {400, 70, 1};
  const Row row = measure(gpu, sustained("tiled", 3), kernels_for_scripted_gpu()).at(0);
  EXPECT_TRUE(row.gflops == 0.008192 && row.worst_gflops == 0.008192 &&
              row.gflops_per_w == 2.048e-5)
      << show(row);
  EXPECT_TRUE(row.power_w == 400 && row.temperature_c == 70 && row.throttle == "none") << show(row);
  EXPECT_FALSE(measure(gpu, sustained("tiled", 0.5), kernels_for_scripted_gpu()).at(0).power_w);
}

TEST(Sustain, AnInputBitThatFlipsMidwayIsWrong) {
  const Row row = run_meddled([](int launch, const Operands& operands) {
    if (launch == 45) static_cast<std::uint32_t*>(const_cast<void*>(operands.a))[7] ^= 1U << 30;
  });
  EXPECT_TRUE(failed_as(row, status::kWrong, "inputs changed"));
}

TEST(Sustain, OneWrongResultMidwayIsWrong) {
  const Row row = run_meddled([](int launch, const Operands& operands) {
    if (launch == 45) static_cast<float*>(operands.c)[17] += 1;
  });
  EXPECT_TRUE(failed_as(row, status::kWrong, "C[1, 1]"));
}

TEST(Sustain, LastBitsThatVaryAreNoFault) {
  const Row row = run_meddled([](int launch, const Operands& operands) {
    static_cast<std::uint32_t*>(operands.c)[launch] ^= 1;
  });
  EXPECT_TRUE(row.ok() && contains(row.notes, "once a second")) << show(row);
}

}  // namespace
}  // namespace gemmflops::test
