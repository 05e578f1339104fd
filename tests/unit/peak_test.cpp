#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

struct Datasheet {
  const char* name;
  int compute_capability;
  int sms;
  /// TFLOP/s in fp64, fp32, tf32, fp16, bf16, fp8 and int8; 0 where the sheet has no figure.
  std::array<double, 7> tflops;
};

constexpr auto kDatasheets = std::to_array<Datasheet>({
    {"Quadro K600", 30, 1, {0, 0.336}},
    {"GeForce GTX 660 Ti", 30, 7, {0.1025, 2.46}},
    {"Tesla K40", 35, 15, {1.68, 5.04}},
    {"GeForce GTX 780 Ti", 35, 15, {0.210, 5.05}},
    {"Tesla K80", 37, 13, {1.456, 4.368}},
    {"GeForce GTX 750 Ti", 50, 5, {0.0408, 1.306}},
    {"GeForce GTX 970", 52, 13, {0.1225, 3.92}},
    {"Tesla P100-SXM2-16GB", 60, 56, {5.3, 10.6}},
    {"GeForce GTX 1080 Ti", 61, 28, {0.354, 11.34}},
    {"Tesla V100-SXM2-32GB", 70, 80, {7.8, 15.7, 0, 125}},
    {"Tesla T4", 75, 40, {0, 8.1, 0, 65, 0, 0, 130}},
    {"NVIDIA GeForce GTX 1660 Ti", 75, 24, {0.170, 5.44, 0, 5.44}},
    {"NVIDIA A100-SXM4-80GB", 80, 108, {19.5, 19.5, 156, 312, 312, 0, 624}},
    {"NVIDIA A30", 80, 56, {10.3, 10.3, 0, 165}},
    {"NVIDIA A10", 86, 72, {0, 31.2, 62.5, 125, 125, 0, 250}},
    {"NVIDIA A10G", 86, 80, {0, 35, 35, 70, 70}},
    {"NVIDIA RTX A6000", 86, 84, {0, 38.7, 77.4, 154.8, 154.8}},
    {"NVIDIA GeForce RTX 3090", 86, 82, {0, 35.6, 35.6, 71.2, 71.2, 0, 284.7}},
    {"Jetson AGX Orin 64GB", 87, 16, {0, 5.3, 0, 0, 0, 0, 85}},
    {"NVIDIA GeForce RTX 4090", 89, 128, {0, 82.6, 82.6, 165.2, 165.2, 330.3, 660.6}},
    {"NVIDIA L4", 89, 58, {0, 30.3, 60, 121, 121, 242, 242}},
    {"NVIDIA L40", 89, 142, {0, 90.5, 90.5, 181, 181, 362, 362}},
    {"NVIDIA L40S", 89, 142, {0, 91.6, 183, 362, 362, 733, 733}},
    {"NVIDIA RTX 6000 Ada Generation", 89, 142, {0, 91.1, 0, 0, 364, 728.5}},
    {"NVIDIA H100 80GB HBM3", 90, 132, {66.9, 66.9, 494.7, 989.4, 989.4, 1978.9, 1978.9}},
    {"NVIDIA H100 PCIe", 90, 114, {51, 51.2, 378, 756, 756, 1513, 1513}},
    {"NVIDIA H100 NVL", 90, 132, {60, 60, 417.5, 835.5, 835.5, 1670.5, 1670.5}},
    {"NVIDIA H800", 90, 132, {0, 67, 494.5, 989.5, 989.5, 1979, 1979}},
    {"NVIDIA H800 PCIe", 90, 114, {0, 51, 378, 756, 756, 1513, 1513}},
    {"NVIDIA H200 NVL", 90, 132, {60, 60, 417.5, 835.5, 835.5, 1670.5, 1670.5}},
    {"NVIDIA H200", 90, 132, {67, 67, 494.5, 989.5, 989.5, 1979, 1979}},
    {"NVIDIA GH200 480GB", 90, 132, {0, 67, 494.5, 989, 989, 1979, 1979}},
    {"NVIDIA B200", 100, 148, {37, 75, 1125, 2250, 2250, 4500, 4500}},
    {"NVIDIA B300 SXM6 AC", 103, 148, {1.2, 0, 1125, 2250, 2250, 4500, 153.5}},
    {"Jetson Thor T5000", 110, 20, {0.126, 8.06, 0, 258.5, 0, 517, 517.5}},
    {"NVIDIA GeForce RTX 5090", 120, 170, {0, 104.8, 104.8, 209.5, 209.5, 0, 838}},
    {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition",
     120,
     188,
     {0, 126, 251.9, 503.8, 503.8, 1007.6, 1007.6}},
});

double tflops(const DeviceInfo& gpu, Dtype dtype) {
  return gpu_peak(gpu, dtype).gflops.value_or(0) / 1e3;
}

TEST(Peak, ReproducesTheDatasheetsWhateverClockTheDriverReports) {
  constexpr std::array kColumns{Dtype::kFp64, Dtype::kFp32, Dtype::kTf32, Dtype::kFp16,
                                Dtype::kBf16, Dtype::kFp8,  Dtype::kInt8};
  for (const Datasheet& sheet : kDatasheets) {
    const DeviceInfo gpu = gpu_info(sheet.name, sheet.compute_capability, sheet.sms, 3105);
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      if (sheet.tflops.at(i) == 0) continue;
      EXPECT_NEAR(tflops(gpu, kColumns.at(i)) / sheet.tflops.at(i), 1, 0.02)
          << sheet.name << ' ' << name_of(kColumns.at(i));
      EXPECT_EQ(gpu_peak(gpu, kColumns.at(i)).source, "rated");
    }
  }
}

TEST(Peak, CutDownHoppersHaveTheirOwnRates) {
  const DeviceInfo h20 = gpu_info("NVIDIA H20", 90, 78, 1980);
  EXPECT_NEAR(tflops(h20, Dtype::kBf16), 158.1, 0.1);
  EXPECT_FALSE(gpu_peak(h20, Dtype::kFp64).gflops);
  EXPECT_NEAR(tflops(gpu_info("NVIDIA H800", 90, 132, 1980), Dtype::kFp64), 1.05, 0.01);
}

TEST(Peak, VariantsOfACardDoNotTakeItsClock) {
  for (const DeviceInfo& gpu : {gpu_info("NVIDIA GeForce RTX 4090 Laptop GPU", 89, 76, 2040),
                                gpu_info("NVIDIA GeForce RTX 3090 Ti", 86, 84, 1860),
                                gpu_info("NVIDIA A10M", 86, 56, 1635)}) {
    EXPECT_EQ(gpu_peak(gpu, Dtype::kFp32).source, "max_clock") << gpu.name;
    EXPECT_DOUBLE_EQ(tflops(gpu, Dtype::kFp32),
                     gpu.processors * 256 * gpu.max_clock_mhz.value_or(0) / 1e6);
  }
}

TEST(Peak, AnUnknownInt8RateCallsNoRealSpeedImpossible) {
  const DeviceInfo a10g = gpu_info("NVIDIA A10G", 86, 80, 1710);
  EXPECT_FALSE(gpu_peak(a10g, Dtype::kInt8).gflops);
  EXPECT_GT(unreachable_gflops(a10g), 280e3);
}

TEST(Peak, FollowsTheSmsOfAMigSlice) {
  EXPECT_NEAR(tflops(gpu_info("NVIDIA H100 80GB HBM3 MIG 1g.10gb", 90, 16, 1980), Dtype::kBf16),
              989.4 * 16 / 132, 0.1);
}

TEST(Peak, IsNullWithAReasonWhereNoRateIsKnown) {
  for (const DeviceInfo& gpu :
       {gpu_info("NVIDIA GB10", 121, 48, 2400), gpu_info("NVIDIA CMP 170HX", 80, 70, 1410),
        gpu_info("Future", 990, 500, 3000)}) {
    const Peak peak = gpu_peak(gpu, Dtype::kFp16);
    EXPECT_FALSE(peak.gflops || peak.source) << gpu.name;
    EXPECT_TRUE(contains(peak.basis, "--peak"));
  }
}

}  // namespace
}  // namespace gemmflops::test
