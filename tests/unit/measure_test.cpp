// The method, driven by a scripted GPU.
#include <set>

#include "kernels/cuda/persistent/launcher.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

class Measure : public ::testing::Test {
 protected:
  static Method defaults(std::vector<std::string> kernels = {"right"}) {
    Method method;
    method.kernels = std::move(kernels);
    return method;
  }

  static void run_at_gflops(ScriptedGpu& gpu, double gflops) {
    gpu.seconds = [gflops](const Problem& problem, bool) { return problem.flop() / gflops / 1e9; };
  }

  Row row_of(ScriptedGpu& gpu, const Problem& problem, Method method = defaults()) const {
    return measure(gpu, case_of(problem, std::move(method)), kernels_).at(0);
  }

  static constexpr Problem kTiny{Dtype::kFp32, {}, 8, 8, 8};
  ScriptedGpu h100_{h100_sxm()};
  std::vector<Kernel> kernels_ = kernels_for_scripted_gpu();
};

TEST_F(Measure, SpeedIsTwoMnkOverTheTime) {
  const Row row = row_of(h100_, {Dtype::kFp32, {}, 1024, 1024, 1024}, defaults({"blas"}));
  EXPECT_EQ(row.flop, 2147483648);
  EXPECT_EQ(row.time_ms, 1);
  EXPECT_EQ(row.gflops, 2147.484);
  EXPECT_EQ(row.gbytes_per_s, 12.58291);
  EXPECT_EQ(row.peak_gflops, 66908.16);
  EXPECT_EQ(row.noise_pct, 0);
  EXPECT_EQ(row_of(h100_, {Dtype::kFp32, {true, true}, 3, 5, 7}).flop, 210);
  EXPECT_EQ(row_of(h100_, {Dtype::kFp32, {}, 3, 5, 7, 4}).flop, 840);
}

TEST_F(Measure, HoldsASpeedAgainstTheDatasheetAndTheCountedClock) {
  run_at_gflops(h100_, 700e3);
  h100_.clock_mhz = 1400;
  const Row row = row_of(h100_, {Dtype::kBf16, {}, 8, 8, 8});
  EXPECT_EQ(row.peak_pct, 70.75);
  EXPECT_EQ(row.peak_at_clock_pct, 92.48);
  EXPECT_EQ(row.peak_basis, "132 SMs x 4096 FLOP/clock x 1830 MHz (tensor cores, datasheet clock)");
  EXPECT_FALSE(row.notes);
}

TEST_F(Measure, OverAHundredPercentIsShownAndExplained) {
  ScriptedGpu gpu(gpu_info("NVIDIA GeForce RTX 4090", 89, 128, 3105));
  run_at_gflops(gpu, 173e3);
  gpu.clock_mhz = 2750;
  const Row row = row_of(gpu, {Dtype::kFp16, {}, 8, 8, 8});
  EXPECT_EQ(row.peak_pct, 104.8);
  EXPECT_TRUE(contains(row.notes, "above the clock"));
}

TEST_F(Measure, UnknownCardIsMeasuredWithoutAPeakUntilOneIsGiven) {
  ScriptedGpu gpu(gpu_info("Future", 990, 500, 3000));
  run_at_gflops(gpu, 500);
  const Row row = row_of(gpu, kTiny);
  EXPECT_EQ(row.gflops, 500);
  EXPECT_FALSE(row.peak_gflops || row.peak_pct || row.peak_source);
  EXPECT_TRUE(contains(row.notes, "compute capability 99.0"));

  Method method = defaults();
  method.peak_gflops = 2000;
  const Row given = row_of(gpu, kTiny, method);
  EXPECT_EQ(given.peak_pct, 25);
  EXPECT_EQ(given.peak_source, "user");
}

TEST_F(Measure, ATimeOfZeroIsAnError) {
  h100_.seconds = [](const Problem&, bool) { return 0; };
  EXPECT_TRUE(failed_as(row_of(h100_, kTiny), status::kError, "timer read 0"));
}

TEST_F(Measure, SamplesAreTwoMillisecondsWithEqualPausesAndFreshMatrices) {
  h100_.seconds = [](const Problem&, bool) { return 1e-5; };
  const Row row = row_of(h100_, kTiny);
  EXPECT_EQ(row.samples, 11);
  EXPECT_DOUBLE_EQ(h100_.rests.back(), 2e-3);
  std::set<const void*> inputs;
  for (const Operands& launch : h100_.runs.back()) inputs.insert(launch.a);
  EXPECT_EQ(h100_.runs.back().size(), 200U);
  EXPECT_EQ(inputs.size(), 200U);
}

TEST_F(Measure, EveryRunOfAColdCaseIsFlushedAndNoneOfAWarmOne) {
  Case job = case_of(kTiny, defaults());
  job.cache = Cache::kWarm;
  EXPECT_TRUE(measure(h100_, job, kernels_).at(0).ok());
  EXPECT_EQ(h100_.cold_runs, 0U);
  h100_.runs.clear();
  EXPECT_TRUE(row_of(h100_, kTiny).ok());
  EXPECT_EQ(h100_.cold_runs, h100_.runs.size());
}

TEST_F(Measure, KernelsTakeTheirSamplesInTurn) {
  // On a card that slows steadily, kernels measured one after the other would differ by a third.
  h100_.seconds = [seconds = 2e-3](const Problem&, bool) mutable { return seconds *= 1.01; };
  Method method = defaults({"right", "blas"});
  method.samples = 30;
  const Row row = row_of(h100_, kTiny, method);
  EXPECT_EQ(row.baseline, "blas");
  EXPECT_EQ(row.samples, 30);
  EXPECT_NEAR(row.speedup.value_or(0), 1, 0.011);
}

TEST_F(Measure, OnTheCpuTurnsAreLongAndStartOnIdleCores) {
  struct Cpu : ScriptedGpu {
    using ScriptedGpu::ScriptedGpu;
    void await_idle(double, double) override { ++waits; }
    int waits = 0;
  };
  DeviceInfo info;
  info.id = "cpu";
  Cpu cpu(info);
  // One after the other, they would differ by a fifth.
  cpu.seconds = [seconds = 0.05](const Problem&, bool) mutable { return seconds *= 1.005; };
  Method method = defaults({"tiled", "blas"});
  method.samples = 40;
  const Row row = measure(cpu, case_of(kTiny, method), all_kernels()).at(0);
  EXPECT_EQ(row.samples, 40);
  EXPECT_NEAR(row.speedup.value_or(0), 1, 0.03);
  EXPECT_TRUE(cpu.waits >= 20 && cpu.waits <= 30) << cpu.waits;
}

TEST_F(Measure, ARowNamesAToolkitThatSlowsItsKernel) {
  const auto row_built_with = [this](int cuda_version) {
    const Launch launch = [](const Operands& operands, void* /*stream*/) {
      planted_on_cpu(Bug::kNone, kTiny, operands);
    };
    const Launcher launcher{"tile", launch, std::nullopt, gpu::toolkit_caveat(cuda_version)};
    kernels_ = {{"wgmma", DeviceKind::kGpu, "", any_problem(),
                 [=](const Problem&, Device&) { return std::vector{launcher}; }}};
    return row_of(h100_, kTiny, defaults({"wgmma"}));
  };
  const Row slowed = row_built_with(12000);
  EXPECT_TRUE(slowed.ok());
  EXPECT_TRUE(contains(slowed.notes, "built with CUDA 12.0"));
  EXPECT_EQ(row_built_with(12010).notes, std::nullopt);
  EXPECT_EQ(row_built_with(13000).notes, std::nullopt);
}

TEST_F(Measure, OtherWorkIsNamedInTheRowAndUnderTheTableAndExplainsNothing) {
  for (const std::optional<double> sustain : {std::optional<double>(), std::optional(2.0)}) {
    Method method = defaults();
    method.sustain_seconds = sustain;
    h100_.lost_share = 0.03;
    const Row quiet = row_of(h100_, kTiny, method);
    EXPECT_TRUE(quiet.busy_pct == 3 && !quiet.notes) << show(quiet);
    EXPECT_TRUE(contains(written({quiet}, Format::kText), "of peak: "));
    h100_.lost_share = 0.5;
    const Row busy = row_of(h100_, kTiny, method);
    EXPECT_TRUE(busy.ok() && busy.busy_pct == 50 && contains(busy.notes, "busy")) << show(busy);
    const std::string text = written({busy}, Format::kText);
    EXPECT_TRUE(contains(text, "disturbed 1 row, for up to 50%"));
    EXPECT_FALSE(contains(text, "of peak: "));
  }
}

TEST_F(Measure, ASlowKernelIsNeverStartedAtFullSize) {
  const Problem problem{Dtype::kFp32, {}, 2048, 2048, 2048};
  double longest = 0;
  h100_.seconds = [&](const Problem& part, bool) {
    longest = std::max(longest, part.flop() / 1e8);
    return part.flop() / 1e8;
  };
  EXPECT_TRUE(failed_as(row_of(h100_, problem), status::kTooSlow, "about 172 s"));
  EXPECT_LT(longest, 2);
}

TEST_F(Measure, MaxTimeBoundsTheWholeOfAKernelsWork) {
  const Problem problem{Dtype::kFp32, {}, 512, 512, 512};
  for (const double seconds : {0.4, 1.5, 2.5, 6.0}) {
    double spent = 0;
    h100_.seconds = [&](const Problem& part, bool) {
      if (part.flop() == problem.flop()) spent += seconds;
      return seconds * part.flop() / problem.flop();
    };
    Method method = defaults({"blas"});
    method.samples = 100;
    const Row row = row_of(h100_, problem, method);
    EXPECT_EQ(row.time_ms, seconds * 1e3);
    EXPECT_TRUE(contains(row.notes, "--max-time"));
    EXPECT_LE(spent, kDefaultMaxSeconds);
  }
}

TEST_F(Measure, ASlowCpuKernelRunsOnceThoughItsProbesFittedTheCache) {
  DeviceInfo info;
  info.id = "cpu";
  ScriptedGpu cpu(info);
  const Problem problem{Dtype::kFp32, {}, 512, 512, 512};
  int whole_launches = 0;
  cpu.seconds = [&](const Problem& part, bool) {
    if (part.flop() < problem.flop()) return 0.6 * part.flop() / problem.flop();
    ++whole_launches;
    return 3.0;
  };
  const Row row = measure(cpu, case_of(problem, defaults({"blas"})), all_kernels()).at(0);
  EXPECT_EQ(row.time_ms, 3000);
  EXPECT_EQ(whole_launches, 1);
}

TEST_F(Measure, TimeSpentLoadingCodeIsNeverReported) {
  h100_.seconds = [first = true](const Problem&, bool) mutable {
    return std::exchange(first, false) ? 8 : 1e-3;
  };
  EXPECT_EQ(row_of(h100_, kTiny).time_ms, 1);
}

TEST_F(Measure, TimeSpentOnSettingUpIsNoReasonToCallAKernelTooSlow) {
  h100_.seconds = [first = true](const Problem&, bool) mutable {
    return std::exchange(first, false) ? 1.5 : 1e-3;
  };
  const Row row = row_of(h100_, {Dtype::kFp32, {}, 1024, 1024, 256}, defaults({"tiled"}));
  EXPECT_EQ(row.time_ms, 1) << show(row);
}

TEST_F(Measure, OnceIsOneCheckedLaunchWithoutATime) {
  const Row row = row_of(h100_, {Dtype::kFp32, {}, 512, 512, 512}, once({"blas"}));
  EXPECT_TRUE(row.ok() && row.checked_pct == 100 && !row.time_ms && !row.gflops);
  ASSERT_EQ(h100_.runs.size(), 1U);
  EXPECT_EQ(h100_.runs[0].size(), 1U);
}

TEST_F(Measure, ACaseThatDoesNotFitSaysWhatItNeeds) {
  EXPECT_TRUE(failed_as(row_of(h100_, {Dtype::kFp32, {}, 400000, 400000, 400000}),
                        status::kOutOfMemory,
                        "(1920000000000 bytes), and 80 GiB (85899345920 bytes) are free"));
  const Row vast =
      row_of(h100_, {Dtype::kFp64, {}, kMaxExtent, kMaxExtent, kMaxExtent, kMaxExtent});
  EXPECT_TRUE(failed_as(vast, status::kOutOfMemory, "needs"));
  EXPECT_FALSE(vast.flop);
  EXPECT_EQ(h100_.allocated_bytes, 0);
}

TEST_F(Measure, WhatNoCheckCouldJudgeIsUnsupported) {
  const auto refused = [&](const Problem& problem, Fill fill, const char* cause) {
    return failed_as(measure(h100_, case_of(problem, defaults(), fill), kernels_).at(0),
                     status::kUnsupported, cause);
  };
  EXPECT_TRUE(refused({Dtype::kFp16, {}, 8, 8, 500000}, Fill::kPositive, "overflow"));
  EXPECT_TRUE(refused({Dtype::kInt8, {}, 8, 8, 600000}, Fill::kPositive, "overflow"));
  EXPECT_TRUE(refused({Dtype::kFp8Fast, {}, 8, 8, 16384}, Fill::kPositive, "could be off by"));
  EXPECT_TRUE(refused({Dtype::kFp16, {}, 8, 8, 8, 1, 1e-9}, Fill::kNormal, "underflow"));
  EXPECT_TRUE(refused({Dtype::kFp32, {}, 8, 8, 8, 1, 0, 1}, Fill::kNormal, "alpha is 0"));
  EXPECT_TRUE(refused({Dtype::kBf16, {}, 8, 8, 8, 1, 1, 1e4}, Fill::kNormal, "drowns"));
  EXPECT_TRUE(refused({Dtype::kInt8, {}, 8, 8, 8, 1, 0.5}, Fill::kNormal, "whole numbers"));
}

TEST_F(Measure, HopperWithoutTheCodeForWgmmaFallsBackToMma) {
  DeviceInfo gpu = h100_sxm();
  gpu.lacks_wgmma_code = true;
  const Problem problem{Dtype::kBf16, {}, 512, 512, 512};
  const Kernel& wgmma = *find_kernel(all_kernels(), "wgmma", DeviceKind::kGpu);
  EXPECT_TRUE(contains(wgmma.support.refusal(problem, gpu), "CUDA_FORCE_PTX_JIT"));
  EXPECT_EQ(gpu::first_choice(gpu::native_tilings(problem, gpu), problem, gpu).kernel,
            gpu::NativeKernel::kMma);
}

TEST_F(Measure, CublasRefusesFp8WithTheRuleInWords) {
  const Kernel& cublas = *find_kernel(all_kernels(), "cublas", DeviceKind::kGpu);
  if (!cublas.support.rules) GTEST_SKIP() << "needs a build with CUDA";
  const Layout nt{false, true};
  EXPECT_TRUE(
      contains(cublas.support.refusal({Dtype::kFp8, {}, 64, 64, 64}, h100_sxm()), "layout nt"));
  EXPECT_TRUE(contains(cublas.support.refusal({Dtype::kFp8, nt, 64, 64, 63}, h100_sxm()),
                       "multiple of 16"));
  EXPECT_FALSE(cublas.support.refusal({Dtype::kFp8, nt, 63, 64, 64}, h100_sxm()));
}

}  // namespace
}  // namespace gemmflops::test
