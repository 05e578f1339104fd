// The host's side of the GPU kernels: which one runs, with what tiling, and who does which tile.
#include <algorithm>
#include <map>
#include <random>

#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

using gpu::NativeKernel;
using gpu::Tiling;

constexpr Layout kNt{false, true};

Problem random_problem(std::mt19937& random, unsigned most_bits) {
  const auto size = [&] { return 1 + static_cast<Index>(random() % (2U << random() % most_bits)); };
  return {kDtypes.at(random() % kDtypes.size()).dtype,
          layout_at(random() % 4),
          size(),
          size(),
          size(),
          random() % 4 == 0 ? 3 : 1};
}

Tiling hopper_choice(Index m, Index n, Index k) {
  return gpu::wgmma_tilings({Dtype::kBf16, kNt, m, n, k}, h100_sxm()).at(0);
}

double share_of_sms_busy(Index m, Index n, Index k) {
  const Tiling tiling = hopper_choice(m, n, k);
  const Index pieces =
      ceil_div<Index>(m, tiling.rows) * ceil_div<Index>(n, tiling.columns) * tiling.splits;
  return static_cast<double>(pieces) / 132 / tiling.waves({Dtype::kBf16, kNt, m, n, k}, 132);
}

TEST(Tuned, ChoosesAKernelThatTakesTheCaseOnEveryCard) {
  constexpr std::array kNames{"tiled", "register", "mma", "wgmma"};
  std::mt19937 random(7);
  for (const int capability : {75, 80, 86, 89, 90, 100, 103, 120, 990}) {
    const DeviceInfo card = gpu_info("Card", capability, 80, 1500);
    for (int round = 0; round < 300; ++round) {
      const Problem problem = random_problem(random, 14);
      const char* name =
          kNames.at(static_cast<std::size_t>(gpu::choose_native_kernel(problem, card)));
      const Kernel& kernel = *find_kernel(all_kernels(), name, DeviceKind::kGpu);
      EXPECT_FALSE(kernel.support.refusal(problem, card)) << name << " on " << capability;
    }
  }
}

TEST(Tuned, TakesTheBestUnitThatACardHas) {
  const auto choice = [](Dtype dtype, int capability) {
    return gpu::choose_native_kernel({dtype, {}, 4097, 4097, 4097},
                                     gpu_info("Card", capability, 80, 1500));
  };
  EXPECT_EQ(choice(Dtype::kFp8, 90), NativeKernel::kWgmma);
  EXPECT_EQ(choice(Dtype::kFp32, 90), NativeKernel::kRegister);
  EXPECT_EQ(choice(Dtype::kFp64, 90), NativeKernel::kMma);
  EXPECT_EQ(choice(Dtype::kFp64, 89), NativeKernel::kRegister);
  EXPECT_EQ(choice(Dtype::kBf16, 120), NativeKernel::kMma);
  EXPECT_EQ(choice(Dtype::kBf16, 75), NativeKernel::kTiled);
}

TEST(Tilings, KeepTheSmsBusy) {
  for (Index side = 1024; side <= 8192; side += 256) {
    EXPECT_GT(share_of_sms_busy(side, side, side), 0.7) << side;
  }
  EXPECT_GT(hopper_choice(128, 384, 100000).splits, 8);
  EXPECT_GT(share_of_sms_busy(128, 384, 100000), 0.7);
}

TEST(Tilings, NeedNoSecondLaunchWhereItCouldNotOverlapTheFirst) {
  DeviceInfo old_cuda = h100_sxm();
  old_cuda.overlaps_in_graphs = false;
  std::mt19937 random(14);
  int fours = 0;
  for (int round = 0; round < 300; ++round) {
    const Problem problem = random_problem(random, 14);
    for (const Tiling& tiling : gpu::wgmma_tilings(problem, old_cuda)) {
      if (tiling.cluster_blocks() < 4) continue;
      ++fours;
      EXPECT_LE(gpu::TileScheduler(problem, tiling).pieces(), 30) << tiling.name();
    }
  }
  EXPECT_GT(fours, 100);
}

TEST(Tilings, CountOnlyTheSmsThatWholeClustersCover) {
  const Problem problem{Dtype::kBf16, kNt, 128, 128, 64, 57};
  EXPECT_EQ((Tiling{64, 64, 64, 1, 2, 1}.waves(problem, 114)), 2);
  EXPECT_EQ((Tiling{64, 64, 64, 1, 2, 2}.waves(problem, 114)), 3);
}

TEST(Tilings, TheFirstChoiceComputesLittleThatIsNotInC) {
  std::mt19937 random(16);
  for (int round = 0; round < 400; ++round) {
    const auto side = [&] { return 64 * static_cast<Index>(1 + random() % (2U << random() % 7)); };
    const Problem problem{
        round % 2 == 0 ? Dtype::kBf16 : Dtype::kFp32, kNt, side(), side(), 8192, 8};
    const Tiling tiling =
        (round % 2 == 0 ? gpu::wgmma_tilings : gpu::register_tilings)(problem, h100_sxm()).at(0);
    EXPECT_LE(round_up<Index>(problem.m, tiling.rows) * round_up<Index>(problem.n, tiling.columns),
              2 * problem.m * problem.n)
        << problem.m << 'x' << problem.n << ' ' << tiling.name();
  }
}

TEST(Support, RefusesWhatAKernelDoesNotName) {
  const Support plain{{Dtype::kFp32}, {Feature::kBatch}};
  EXPECT_FALSE(plain.refusal({Dtype::kFp32, {}, 8, 8, 8, 2}, {}));
  EXPECT_EQ(plain.refusal({Dtype::kFp32, kNt}, {}), "this kernel takes no transposes");
  EXPECT_EQ(plain.refusal({Dtype::kFp32, {}, 8, 8, 8, 1, 1, 2}, {}),
            "this kernel takes no alpha or beta");
  EXPECT_EQ(plain.refusal({Dtype::kBf16, {}}, {}), "this kernel takes fp32");
}

TEST(Scheduler, DividesExactlyUpTo31Bits) {
  constexpr unsigned kMost = (1U << 31) - 1;
  std::mt19937 random(15);
  for (int round = 0; round < 20000; ++round) {
    const unsigned power = 1U << random() % 31;
    const auto near_power = std::max(1U, power + static_cast<unsigned>(random() % 3) - 1);
    const auto value =
        round % 2 == 0 ? near_power : static_cast<unsigned>(power + random() % power);
    const gpu::Divisor divisor(value);
    const unsigned last = kMost / value * value;
    for (const unsigned dividend : {0U, value - 1, value, last - 1, last, kMost}) {
      ASSERT_EQ(dividend / divisor, dividend / value) << dividend << " / " << value;
      ASSERT_EQ(dividend % divisor, dividend % value) << dividend << " % " << value;
    }
  }
}

TEST(Scheduler, CoversEachStepOfEachTileOnce) {
  std::mt19937 random(8);
  for (int round = 0; round < 150; ++round) {
    const Problem problem = random_problem(random, 12);
    for (const auto rule : {gpu::wgmma_tilings, gpu::mma_tilings, gpu::register_tilings}) {
      const std::vector<Tiling> tilings = rule(problem, h100_sxm());
      ASSERT_TRUE(rule != gpu::wgmma_tilings || !tilings.empty());
      if (tilings.empty()) continue;
      const Tiling& tiling = tilings.at(random() % tilings.size());
      const gpu::TileScheduler scheduler(problem, tiling);
      std::map<std::array<Index, 3>, int> steps_done;
      for (unsigned number = 0; number < scheduler.pieces(); ++number) {
        const gpu::Piece piece = scheduler.at(number);
        const Index top = Index{piece.down} * tiling.rows * tiling.cluster_down;
        const Index left = Index{piece.across} * tiling.columns * tiling.cluster_across;
        ASSERT_TRUE(piece.matrix < problem.batch && top < problem.m && left < problem.n);
        int& done = steps_done[{piece.matrix, top, left}];
        ASSERT_TRUE(piece.first_step == done && piece.steps > 0) << tiling.name();
        done += piece.steps;
      }
      EXPECT_EQ(std::ssize(steps_done) * tiling.splits +
                    Index{tiling.stream_k.tiles} * tiling.stream_k.shares,
                scheduler.pieces());
      EXPECT_GE(std::ssize(steps_done) * tiling.rows * tiling.cluster_down * tiling.columns *
                    tiling.cluster_across,
                problem.c_elements());
      for (const auto& [tile, done] : steps_done) {
        ASSERT_EQ(done, ceil_div<Index>(problem.k, tiling.depth));
      }
    }
  }
}

TEST(Scheduler, WorkersThatStayTakeEachPieceOnce) {
  std::mt19937 random(9);
  int tails = 0;
  for (int round = 0; round < 300; ++round) {
    Problem problem = random_problem(random, 13);
    problem.k += 4096;
    for (const Tiling& tiling : gpu::wgmma_tilings(problem, h100_sxm())) {
      if (tiling.stream_k.tiles == 0 && round % 10 != 0) continue;
      tails += tiling.stream_k.tiles > 0 ? 1 : 0;
      const gpu::TileScheduler scheduler(problem, tiling);
      const auto workers =
          static_cast<unsigned>(std::min<Index>(scheduler.pieces(), 132 / tiling.cluster_blocks()));
      std::vector<int> visits(static_cast<std::size_t>(scheduler.pieces()));
      for (unsigned worker = 0; worker < workers; ++worker) {
        for (unsigned at = worker; at < scheduler.pieces(); at = scheduler.after(at, workers)) {
          ++visits[at];
        }
      }
      ASSERT_EQ(std::ranges::count(visits, 1), scheduler.pieces()) << tiling.name();
    }
  }
  EXPECT_GT(tails, 1000);
}

TEST(Tilings, OnlyALongProductSharesOutItsLastWave) {
  const auto tail = [](Index k) {
    return gpu::register_tilings({Dtype::kFp32, {}, 4096, 4096, k}, h100_sxm()).at(0).stream_k;
  };
  EXPECT_EQ(tail(4096).tiles, 32 * 16 % 132);
  EXPECT_EQ(tail(64).tiles, 0);
}

TEST(Repacking, IsOnlyForWhatTheHardwareCannotRead) {
  const auto b_of = [](Dtype dtype, Layout layout, Index n) {
    return Problem{dtype, layout, 64, n, 4096}.b();
  };
  EXPECT_FALSE(gpu::needs_repacking(b_of(Dtype::kBf16, {}, 4104)));
  EXPECT_FALSE(gpu::needs_repacking(b_of(Dtype::kInt8, kNt, 4097)));
  const MatrixDesc padded = gpu::repacked(b_of(Dtype::kBf16, {}, 4097));
  EXPECT_TRUE(!padded.k_major && padded.pitch_bytes() == 8320);
  const MatrixDesc turned = gpu::repacked(b_of(Dtype::kInt8, {}, 512));
  EXPECT_TRUE(turned.k_major && turned.pitch_bytes() == 4096 && turned.lines() == 512);
}

}  // namespace
}  // namespace gemmflops::test
