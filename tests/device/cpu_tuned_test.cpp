// The CPU's `tuned` with each instruction that this CPU has, and as if on other machines.
#include <random>

#include "device/cpu/instructions.hpp"
#include "device/cpu/loops.hpp"
#include "device/scalars.hpp"
#include "kernels/cpu/tuned/conversions.hpp"
#include "kernels/cpu/tuned/tasks.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/products.hpp"

namespace gemmflops::test {
namespace {

/// The smallest that is assumed, so that small products have several blocks each way.
constexpr Index kSmallCache = Index{128} << 10;

void expect_right(const Problem& problem, int threads = 2, Index level2_bytes = kSmallCache) {
  const auto prepare = [=](const Problem& asked, Device& device) {
    return std::vector{cpu::tuned_launcher(asked, device, threads, level2_bytes)};
  };
  Method method = once({"tuned"});
  method.verify_full = true;
  const Row row = measure(*open_once(DeviceKind::kCpu), case_of(problem, method),
                          {{"tuned", DeviceKind::kCpu, "", Support::everything(), prepare}})[0];
  EXPECT_TRUE(row.ok() && row.checked_pct == 100) << show(row);
}

class CpuTuned : public ::testing::TestWithParam<Dtype> {
 protected:
  /// Those of bf16 that widen to fp32 are left to fp32, all but one.
  static void with_each_instruction(const std::function<void()>& test) {
    for (instructions_passed_over = 0;; ++instructions_passed_over) {
      const PeakLoop loop = peak_loop(GetParam());
      SCOPED_TRACE(loop.name);
      std::cout << loop.name << '\n';
      test();
      const bool is_last = loop.vector_bits == 128 || GetParam() == Dtype::kBf16;
      if (is_last && loop.name.ends_with("multiply-add")) break;
    }
    instructions_passed_over = 0;
  }
};
INSTANTIATE_TEST_SUITE_P(, CpuTuned,
                         ::testing::Values(Dtype::kFp64, Dtype::kFp32, Dtype::kBf16, Dtype::kInt8),
                         [](const auto& entry) { return std::string(name_of(entry.param)); });

TEST_P(CpuTuned, SmallProductsOnEachPath) {
  // Edges of tiles, vectors, skinny either way round, whole steps and tiles, and several blocks.
  constexpr std::array<Index, 3> kShapes[] = {{1, 1, 1},     {7, 67, 35},   {1, 70, 1030},
                                              {70, 1, 259},  {5, 400, 300}, {150, 3, 520},
                                              {16, 80, 256}, {32, 64, 64}};
  with_each_instruction([&] {
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      for (const auto& [m, n, k] : kShapes)
        expect_right({GetParam(), layout_at(layout), m, n, k}, 1);
    }
  });
}

TEST_P(CpuTuned, RandomShapesOfSeveralBlocks) {
  with_each_instruction([&] {
    std::mt19937 random(5);
    const auto between = [&](Index least, Index most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      expect_right(
          {GetParam(), layout_at(layout), between(33, 110), between(385, 420), between(800, 900)},
          1);
    }
    expect_right({GetParam(), layout_at(1), 3, 30, 17000}, 1, 16 * kSmallCache);
  });
}

TEST_P(CpuTuned, SmallRandomProductsOnAnyNumberOfThreads) {
  with_each_instruction([&] {
    std::mt19937 random(6);
    for (int round = 0; round < 12; ++round)
      expect_right(random_product(random, std::array{GetParam()}, 120), 1 + round % 5);
  });
}

TEST_P(CpuTuned, ThePeaksLoopRuns) {
  with_each_instruction([&] {
    const PeakLoop loop = peak_loop(GetParam());
    loop.spin(10);
    const Index elements = loop.vector_bits / 8 / size_of(describe(GetParam()).sum);
    EXPECT_EQ(static_cast<Index>(loop.flop_per_round) % (2 * elements), 0);
    EXPECT_GE(loop.flop_per_round, 2 * 12 * elements);
  });
}

TEST(CpuTasks, EveryThreadHasWorkAndNoneMuchMore) {
  for (const int threads : {1, 2, 6, 16, 48, 128}) {
    for (const auto& [m, n] :
         {std::pair<Index, Index>{4096, 4096}, {16, 65536}, {100000, 16}, {46341, 46341}}) {
      const Problem problem{Dtype::kFp32, {}, m, n, 4096};
      const auto [rows, columns] = cpu::task_size(problem, cpu::unit_for(problem), threads);
      const auto rounds = ceil_div<Index>(ceil_div(m, rows) * ceil_div(n, columns), threads);
      const double busiest = real(rounds * std::min(rows, m) * std::min(columns, n));
      EXPECT_LT(busiest * threads / real(m * n), 1.15) << threads << ' ' << m << ' ' << n;
    }
  }
}

template <class Format, class Checked, class Bits>
void expect_the_checks_values() {
  for (std::uint32_t pattern = 0; pattern <= std::numeric_limits<Bits>::max(); ++pattern) {
    const auto bits = static_cast<Bits>(pattern);
    const auto value = static_cast<double>(copy_bits<Checked>(bits));
    if (std::isnan(value)) continue;
    ASSERT_EQ(Format::widen(bits), value) << pattern;
    if constexpr (sizeof(Bits) == 2) {
      const auto next = static_cast<double>(copy_bits<Checked>(static_cast<Bits>(bits + 1)));
      if (std::isnan(next)) continue;
      ASSERT_EQ(Format::narrow(static_cast<float>(value)), bits);
      ASSERT_EQ(Format::narrow(static_cast<float>((value + next) / 2)), bits + bits % 2);
    }
  }
}

TEST(CpuConversions, EveryNumberIsWidenedExactlyAndTiesRoundToEven) {
  expect_the_checks_values<cpu::Fp16Format, F16, std::uint16_t>();
  expect_the_checks_values<cpu::Bf16Format, Bf16, std::uint16_t>();
  expect_the_checks_values<cpu::E4m3Format, E4m3, std::uint8_t>();
  expect_the_checks_values<cpu::E5m2Format, E5m2, std::uint8_t>();
  EXPECT_EQ(cpu::Fp16Format::narrow(-1e9F), 0xfc00);
}

}  // namespace
}  // namespace gemmflops::test
