#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "device/cpu/caches.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/scheduler.hpp"
#include "device/cpu/system.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

template <class T>
double stored(double value) {
  return static_cast<double>(T(value));
}

TEST(Scalars, MatchTheFormatsBitForBit) {
  EXPECT_EQ(copy_bits<std::uint16_t>(F16(1.0)), 0x3c00);
  EXPECT_EQ(copy_bits<std::uint16_t>(F16(-65504.0)), 0xfbff);
  EXPECT_EQ(copy_bits<std::uint16_t>(F16(0x1p-24)), 0x0001);
  EXPECT_EQ(copy_bits<std::uint16_t>(Bf16(-2.0)), 0xc000);
  EXPECT_EQ(copy_bits<std::uint8_t>(E4m3(448.0)), 0x7e);
  EXPECT_EQ(copy_bits<std::uint8_t>(E4m3(0x1p-9)), 0x01);
  EXPECT_EQ(copy_bits<float>(Tf32(1.0007)), 1 + 0x1p-10F);
  for (unsigned bits = 0; bits < 0x7c00; ++bits) {
    const auto value = static_cast<double>(std::bit_cast<F16>(static_cast<std::uint16_t>(bits)));
    ASSERT_EQ(copy_bits<std::uint16_t>(F16(value)), bits);
  }
}

TEST(Scalars, RoundToNearestEven) {
  EXPECT_EQ(stored<Bf16>(257), 256);
  EXPECT_EQ(stored<Bf16>(259), 260);
  EXPECT_EQ(stored<E4m3>(-1.07), -1.125);
  EXPECT_FALSE(is_result(F16(1e5)));
}

// The limits of the check are worked out from these moments.
TEST(Fill, HasTheStatedMeanAndRms) {
  const auto expect_moments = [](auto element, Fill fill, double mean, double rms) {
    constexpr int kCount = 200000;
    double sum = 0;
    double squares = 0;
    for (Index i = 0; i < kCount; ++i) {
      const auto value =
          static_cast<double>(random_element<decltype(element)>({.fill = fill, .key = 7}, i));
      sum += value;
      squares += value * value;
    }
    EXPECT_NEAR(sum / kCount, mean, rms / 100);
    EXPECT_NEAR(std::sqrt(squares / kCount), rms, rms / 100);
  };
  expect_moments(0.0, Fill::kNormal, 0, 1);
  expect_moments(E4m3{}, Fill::kNormal, 0, 1);
  expect_moments(Bf16{}, Fill::kUniform, 0, std::numbers::inv_sqrt3);
  expect_moments(0.0F, Fill::kPositive, 0.5, std::numbers::inv_sqrt3);
  expect_moments(std::int8_t{}, Fill::kNormal, 0, 32);
  expect_moments(std::int8_t{}, Fill::kPositive, 63.5, 73.3);
}

TEST(Fill, TheCpusVectorsDrawTheSameValuesAndSeeEachChange) {
  CpuDevice cpu;
  std::vector<double> values(200000, 99);
  const FillJob job{.first = values.data(),
                    .scalar = Scalar::kF64,
                    .elements = 99999,
                    .stride_elements = 100000,
                    .copies = 2,
                    .key = 7,
                    .magnitude = 0.5};
  EXPECT_TRUE(cpu.fill(job));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_between = i % 100000 == 99999;
    ASSERT_NEAR(values[i], is_between ? 99 : random_element<double>(job, static_cast<Index>(i)),
                2e-6);
  }
  EXPECT_FALSE(cpu.fill(job));
  for (const std::size_t i : {0U, 1023U, 1024U, 199998U}) {
    const double before = std::exchange(values[i], std::nextafter(values[i], 99));
    EXPECT_TRUE(cpu.fill(job));
    EXPECT_EQ(values[i], before);
  }
}

TEST(Layouts, TMeansStoredTransposed) {
  const Problem nt{Dtype::kFp32, layout_at(1), 3, 5, 7};
  EXPECT_EQ(name_of(nt.layout), "nt");
  EXPECT_EQ(nt.a_index(0, 2, 1), 15);
  EXPECT_EQ(nt.b_index(1, 2, 4), 35 + 30);
  EXPECT_EQ(nt.c_index(1, 2, 4), 29);
}

TEST(Scheduler, OnlyTimeThatWentToOthersIsLost) {
  const auto lost_in_a_second = [](double waited, double cpu_seconds, int others,
                                   double stolen = 0) {
    return lost_share({{{"1", 7}, {"gone", 9}}, 0, 0, 0},
                      {{{"1", 7 + waited / 2}, {"new", waited / 2}}, cpu_seconds, stolen, others},
                      1, 4);
  };
  EXPECT_NEAR(lost_in_a_second(0.5, 3.5, 1), 0.5, 1e-9);
  EXPECT_NEAR(lost_in_a_second(0.5, 3.5, 0), 0.5, 1e-9) << "the other process has ended";
  EXPECT_EQ(lost_in_a_second(2, 2, 9), 1);
  EXPECT_EQ(lost_in_a_second(8, 2, 9), 0.5) << "too many threads, and half of the cores lost";
  EXPECT_EQ(lost_in_a_second(0, 1, 3), 0) << "they ran on cores that we left idle";
  EXPECT_EQ(lost_in_a_second(4, 4, 1), 0) << "we have more threads than cores";
  EXPECT_EQ(lost_in_a_second(0.05, 1, 0), 0) << "our idle threads spun";
  EXPECT_NEAR(lost_in_a_second(0, 3.6, 0, 0.1), 0.39, 1e-9);
}

TEST(System, TheTightestControlGroupOfVersionTwoCounts) {
  const Shell root;
  root.write("proc/meminfo", "MemTotal: 9 kB\nMemAvailable:    8000 kB\n");
  root.write("proc/self/cgroup", "0::/job/step\n");
  EXPECT_EQ(available_memory_bytes(root.folder()), 8192000);
  EXPECT_FALSE(cpu_quota(root.folder()));

  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  root.write("sys/fs/cgroup/job/memory.current", "3000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 1000\n");
  root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/cpu.max", "250000 100000\n");
  EXPECT_EQ(available_memory_bytes(root.folder()), 3000);
  EXPECT_EQ(cpu_quota(root.folder()), 3);
}

TEST(System, CachesAreSharedByThreadsOnlyOnceEveryCoreHasOne) {
  const Shell root;
  EXPECT_EQ(level2_bytes_per_thread(4, read_data_caches(root.folder())), 256 << 10);
  EXPECT_FALSE(level_that_holds(1, 4, read_data_caches(root.folder())));

  // Four cores of two threads each.
  const std::string cpus = "sys/devices/system/cpu/cpu";
  for (int cpu = 0; cpu < 8; ++cpu) root.write(cpus + std::to_string(cpu) + "/online", "1\n");
  int index = 0;
  for (const auto& [level, type, size, map] : {std::array{"1", "Data", "48K", "00,11"},
                                               {"1", "Instruction", "32K", "00,11"},
                                               {"2", "Unified", "1024K", "00,11"},
                                               {"3", "Unified", "32768K", "00,ff"}}) {
    const std::string cache = cpus + "0/cache/index" + std::to_string(index++);
    root.write(cache + "/level", level);
    root.write(cache + "/type", type);
    root.write(cache + "/size", size);
    root.write(cache + "/shared_cpu_map", map);
  }
  const std::vector<CpuCache> caches = read_data_caches(root.folder());
  EXPECT_EQ(level2_bytes_per_thread(4, caches), 1 << 20);
  EXPECT_EQ(level2_bytes_per_thread(8, caches), 512 << 10);
  EXPECT_EQ(level_that_holds(40e3, 1, caches), "L1");
  EXPECT_EQ(level_that_holds(3e6, 8, caches), "L2");
  EXPECT_EQ(level_that_holds(3e6, 2, caches), "L3");
  EXPECT_EQ(level_that_holds(40e6, 8, caches), "memory");
}

TEST(System, ControlGroupsOfVersionOneCount) {
  const Shell root;
  root.write("proc/meminfo", "MemAvailable: 8000 kB\n");
  root.write("proc/self/cgroup", "4:memory:/box\n2:cpu,cpuacct:/box\n");
  root.write("sys/fs/cgroup/memory/box/memory.limit_in_bytes", "5000\n");
  root.write("sys/fs/cgroup/memory/box/memory.usage_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_quota_us", "200000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(available_memory_bytes(root.folder()), 4000);
  EXPECT_EQ(cpu_quota(root.folder()), 2);
}

}  // namespace
}  // namespace gemmflops::test
