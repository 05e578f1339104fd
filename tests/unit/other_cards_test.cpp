// What differs on cards and systems other than Hopper's.
#include "tests/support/other_cards.hpp"

#include "analyze/check.hpp"
#include "device/cpu/blas_library.hpp"
#include "device/gpu_memory.hpp"
#include "device/remedies.hpp"
#include "kernels/cpu/cpu_kernels.hpp"
#include "kernels/cuda/tiling/shortfall.hpp"
#include "measure/card_notes.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

const DeviceInfo& t4() {
  static const DeviceInfo kT4 = other_card("Tesla T4").info();
  return kT4;
}

/// A minute of fp16, with the given share of the peak at that clock.
Row loaded_t4(double mhz, double pct_at_clock, const char* throttle, double watts = 69) {
  Row row = measured_row();
  row.clock_mhz = mhz;
  row.peak_at_clock_pct = pct_at_clock;
  row.peak_pct = pct_at_clock * mhz / 1590;
  row.throttle = throttle;
  row.power_w = watts;
  row.power_limit_w = 70;
  return row;
}

std::string alarms(const Row& row) {
  Standards standards;
  standards.min_peak_pct = 55;
  std::string words = low_clock_warning(row, t4()) ? "low_clock " : "";
  for (const Finding& found : check_rows({&row, 1}, standards).findings) words += found.kind + ' ';
  return words;
}

TEST(PowerCap, ExcusesTheClockOfACardAtItsOwnLimitAndNothingElse) {
  EXPECT_EQ(alarms(loaded_t4(650, 90, "power_cap")), "");
  EXPECT_EQ(alarms(loaded_t4(650, 50, "power_cap")), "under_floor ");
  EXPECT_EQ(alarms(loaded_t4(650, 90, "power_cap; sw_thermal")),
            "low_clock under_floor throttled ");
  for (const Row& row : {loaded_t4(650, 90, "power_cap; lowered_limit"), loaded_t4(650, 90, "none"),
                         loaded_t4(650, 90, "power_cap", 35), loaded_t4(300, 90, "power_cap")}) {
    EXPECT_EQ(alarms(row), "low_clock under_floor ") << show(row);
  }
  Row own_peak = loaded_t4(650, 90, "power_cap");
  own_peak.peak_source = "user";
  EXPECT_EQ(alarms(own_peak), "under_floor ");
}

TEST(PowerCap, MayExplainALowClockInBurstsOnlyOnACardOfLittlePower) {
  Row burst = measured_row();
  burst.clock_mhz = 650;
  EXPECT_FALSE(low_clock_warning(burst, t4()));
  EXPECT_TRUE(low_clock_warning(burst, other_card("NVIDIA A10G").info()));
  burst.clock_mhz = 300;
  EXPECT_TRUE(contains(low_clock_warning(burst, t4()), "19% of the boost clock"));
}

Text notes_of(const DeviceInfo& info, Dtype dtype, const char* name) {
  ScriptedGpu gpu(info);
  const Kernel kernel = kernel_of(name, DeviceKind::kGpu,
                                  [](const Problem& problem, const Operands& operands, void*) {
                                    planted_on_cpu(Bug::kNone, problem, operands);
                                  });
  Method method = timed({name});
  method.peak_gflops.reset();
  return measure(gpu, case_of({dtype, {}, 8, 8, 8}, method), {kernel}).at(0).notes;
}

TEST(CardNotes, ARowSaysWhenTheCardHasNoTensorCoresForIt) {
  EXPECT_EQ(notes_of(t4(), Dtype::kBf16, "cublas"),
            "no tensor core ran, as this card has none for bf16 (it has for fp16)");
  EXPECT_EQ(notes_of(gpu_info("NVIDIA GeForce GTX 1660", 75, 22, 1785), Dtype::kFp16, "cublas"),
            "no tensor core ran, as this card has none for fp16");
  EXPECT_EQ(notes_of(t4(), Dtype::kFp16, "cublas"), std::nullopt);
  EXPECT_EQ(notes_of(t4(), Dtype::kFp32, "cublas"), std::nullopt);
}

TEST(CardNotes, ACublasFromBeforeBlackwellIsNamedThere) {
  const auto notes = [](DeviceInfo gpu, const char* version, const char* kernel) {
    gpu.blas = std::string("cuBLASLt ") + version;
    return notes_of(gpu, Dtype::kBf16, kernel);
  };
  const DeviceInfo blackwell = other_card("NVIDIA GeForce RTX 5090").info();
  for (const char* kernel : {"cublas", "cublas-best"})
    EXPECT_TRUE(contains(notes(blackwell, "12.4.5", kernel), "12.4.5 is older than this card"));
  EXPECT_EQ(notes(blackwell, "12.4.5", "tuned"), std::nullopt);
  for (const char* version : {"12.8.3", "12.10.0", "13.0.0"})
    EXPECT_EQ(notes(blackwell, version, "cublas"), std::nullopt);
  EXPECT_EQ(notes(h100_sxm(), "12.4.5", "cublas"), std::nullopt);
}

TEST(BlasThreads, FewerThanWereAskedForAreNamed) {
  if (!blas_name().starts_with("OpenBLAS")) GTEST_SKIP() << "only OpenBLAS tells its threads";
  const auto caveat = [](int threads) {
    ScriptedGpu device(gpu_info("Many cores", 0, threads, 1000));
    return cpu::prepare_blas({}, device).at(0).caveat;
  };
  EXPECT_TRUE(contains(caveat(5000), "of the 5000 threads"));
  EXPECT_EQ(caveat(1), std::nullopt);
}

TEST(Shortfall, IsNamedWhereOurKernelsCannotApproachThePeak) {
  const auto on = [](const char* card, Dtype dtype) {
    return gpu::shortfall_on(other_card(card).info(), {dtype, {}, 4096, 4096, 4096});
  };
  DeviceInfo built_for_ampere = other_card("NVIDIA L4").info();
  built_for_ampere.code_capability = 80;
  EXPECT_TRUE(
      contains(gpu::shortfall_on(built_for_ampere, {Dtype::kFp8, {}}), "tensor cores idle"));
  EXPECT_FALSE(on("Tesla T4", Dtype::kFp16) || on("Tesla T4", Dtype::kInt8));
  DeviceInfo without_wgmma = h100_sxm();
  without_wgmma.lacks_wgmma_code = true;
  EXPECT_TRUE(contains(gpu::shortfall_on(without_wgmma, {Dtype::kBf16, {}}), "takes wgmma"));
  EXPECT_TRUE(on("NVIDIA GeForce RTX 5090", Dtype::kFp8));
  EXPECT_TRUE(contains(on("NVIDIA B200", Dtype::kBf16), "tcgen05"));
  EXPECT_FALSE(on("Tesla T4", Dtype::kBf16) || on("NVIDIA L4", Dtype::kBf16) ||
               on("NVIDIA B200", Dtype::kFp64) || on("NVIDIA GeForce RTX 5090", Dtype::kBf16));
  for (const DtypeInfo& type : kDtypes)
    EXPECT_FALSE(gpu::shortfall_on(h100_sxm(), {type.dtype, {}, 64, 64, 64})) << type.name;
}

TEST(GpuMemory, ThatOfTheHostHasNoFormulaAndNoLink) {
  const Shell root;
  root.write("proc/meminfo", "MemFree: 1 kB\nMemAvailable: 8000 kB\n");
  const GpuMemory h100{false, 2619000, 5120};
  EXPECT_NEAR(h100.gbytes_per_s().value_or(0), 3352, 1);
  EXPECT_EQ(h100.free_bytes(1024, root.folder()), 1024);
  EXPECT_EQ(h100.link_gbytes_per_s(63), 63);
  const GpuMemory gb10{true, 8533000, 256};
  EXPECT_FALSE(gb10.gbytes_per_s() || gb10.link_gbytes_per_s(63));
  EXPECT_EQ(gb10.free_bytes(1024, root.folder()), 8192000);
}

TEST(Remedies, NameTheCauseAndTheWayOut) {
  const std::string ptx = explain_failure_to_open(
      "the provided PTX was compiled with an unsupported toolchain. "
      "(cudaErrorUnsupportedPtxVersion from a kernel launch)",
      13010, 13000);
  for (const char* part : {"from CUDA 13.1", "CUDA 13.0 at most", "update the driver", "=120"})
    EXPECT_TRUE(contains(ptx, part));
  EXPECT_TRUE(contains(explain_failure_to_open("(cudaErrorNoKernelImageForDevice from x)", 0, 0),
                       "for other cards"));
  EXPECT_TRUE(contains(explain_failure_to_run("(cudaErrorLaunchTimeout from x)"), "watchdog"));
  EXPECT_EQ(explain_failure_to_open("busy", 13000, 13000), "busy");
  EXPECT_EQ(explain_failure_to_run("busy"), "busy");
}

}  // namespace
}  // namespace gemmflops::test
