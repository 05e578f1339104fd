// The host's side of the GPU kernels: which one runs, with what tiling, and who does which tile.
#include <algorithm>
#include <map>
#include <random>

#include "kernels/cuda/common/operand.hpp"
#include "kernels/cuda/tiling/tilings.hpp"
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
      EXPECT_FALSE(kernel.refusal && kernel.refusal(problem, card)) << name << " on " << capability;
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

TEST(Tilings, LargeProductsGetTheWidestTileInFours) {
  const Tiling tiling = hopper_choice(12288, 12288, 12288);
  EXPECT_EQ(tiling.rows * tiling.columns, 128 * 256);
  EXPECT_EQ(tiling.cluster_blocks(), 4);
  EXPECT_EQ(tiling.splits, 1);
}

TEST(Tilings, KeepTheSmsBusy) {
  for (Index side = 1024; side <= 8192; side += 256) {
    EXPECT_GT(share_of_sms_busy(side, side, side), 0.7) << side;
  }
  EXPECT_GT(hopper_choice(128, 384, 100000).splits, 8);
  EXPECT_GT(share_of_sms_busy(128, 384, 100000), 0.7);
}

TEST(Tilings, AShortProductDoesWithoutASecondLaunch) {
  const auto launches = [](Index m, Index n, Index k) {
    return gpu::expects_second_launch({Dtype::kBf16, kNt, m, n, k}, hopper_choice(m, n, k), 132)
               ? 2
               : 1;
  };
  EXPECT_EQ(launches(1024, 1024, 1024), 1);
  EXPECT_EQ(launches(2048, 2048, 2048), 1);
  EXPECT_EQ(launches(256, 256, 65536), 1);
  EXPECT_EQ(launches(4096, 4096, 4096), 2);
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
      EXPECT_LE(gpu::Schedule(problem, tiling).pieces(), 30) << tiling.name();
    }
  }
  EXPECT_GT(fours, 100);
}

TEST(Tilings, CountOnlyTheSmsThatWholeClustersCover) {
  const Problem problem{Dtype::kBf16, kNt, 128, 128, 64, 57};
  EXPECT_EQ((Tiling{64, 64, 64, 1, 2, 1}.waves(problem, 114)), 2);
  EXPECT_EQ((Tiling{64, 64, 64, 1, 2, 2}.waves(problem, 114)), 3);
}

TEST(Tilings, RunsCrossAllOfCOnlyWhileTheOperandTheyReadStaysInTheCache) {
  const auto band = [](Index m, Index n, int down) {
    const auto tilings = gpu::wgmma_tilings({Dtype::kBf16, kNt, m, n, 4096}, h100_sxm());
    return std::ranges::find_if(tilings,
                                [&](const Tiling& tiling) {
                                  return tiling.rows == 128 && tiling.cluster_down == down &&
                                         tiling.cluster_blocks() == 2;
                                })
        ->band_rows;
  };
  EXPECT_EQ(band(8192, 3072, 2), 256);
  EXPECT_EQ(band(3072, 8192, 2), 2048);
  EXPECT_EQ(band(3072, 8192, 1), 3072);
  EXPECT_EQ(band(8192, 3072, 1), 2048);
}

TEST(Tilings, AShortSideIsNotPaddedToAWideFp32Tile) {
  const auto choice = [](Index m, Index n) {
    return gpu::register_tilings({Dtype::kFp32, {}, m, n, 8192}, h100_sxm()).at(0);
  };
  EXPECT_EQ(choice(64, 8192).rows, 64);
  EXPECT_EQ(choice(8192, 64).columns, 64);
}

TEST(Schedule, DividesExactlyUpTo31Bits) {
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

TEST(Schedule, CoversEachStepOfEachTileOnce) {
  std::mt19937 random(8);
  for (int round = 0; round < 150; ++round) {
    const Problem problem = random_problem(random, 12);
    for (const auto rule : {gpu::wgmma_tilings, gpu::mma_tilings, gpu::register_tilings}) {
      const std::vector<Tiling> tilings = rule(problem, h100_sxm());
      const Tiling& tiling = tilings.at(random() % tilings.size());
      const gpu::Schedule schedule(problem, tiling);
      std::map<std::array<Index, 3>, int> steps_done;
      for (unsigned number = 0; number < schedule.pieces(); ++number) {
        const gpu::Piece piece = schedule.at(number);
        const Index top = Index{piece.down} * tiling.rows * tiling.cluster_down;
        const Index left = Index{piece.across} * tiling.columns * tiling.cluster_across;
        ASSERT_TRUE(piece.matrix < problem.batch && top < problem.m && left < problem.n);
        int& done = steps_done[{piece.matrix, top, left}];
        ASSERT_TRUE(piece.first_step == done && piece.steps > 0) << tiling.name();
        done += piece.steps;
      }
      EXPECT_EQ(
          std::ssize(steps_done) * tiling.splits + Index{tiling.tail.tiles} * tiling.tail.shares,
          schedule.pieces());
      EXPECT_GE(std::ssize(steps_done) * tiling.rows * tiling.cluster_down * tiling.columns *
                    tiling.cluster_across,
                problem.c_elements());
      for (const auto& [tile, done] : steps_done) {
        ASSERT_EQ(done, ceil_div<Index>(problem.k, tiling.depth));
      }
    }
  }
}

TEST(Schedule, WorkersThatStayTakeEachPieceOnce) {
  std::mt19937 random(9);
  int tails = 0;
  for (int round = 0; round < 300; ++round) {
    Problem problem = random_problem(random, 13);
    problem.k += 4096;
    for (const Tiling& tiling : gpu::wgmma_tilings(problem, h100_sxm())) {
      if (tiling.tail.tiles == 0 && round % 10 != 0) continue;
      tails += tiling.tail.tiles > 0 ? 1 : 0;
      const gpu::Schedule schedule(problem, tiling);
      const auto workers =
          static_cast<unsigned>(std::min<Index>(schedule.pieces(), 132 / tiling.cluster_blocks()));
      std::vector<int> visits(static_cast<std::size_t>(schedule.pieces()));
      for (unsigned worker = 0; worker < workers; ++worker) {
        for (unsigned at = worker; at < schedule.pieces(); at = schedule.after(at, workers)) {
          ++visits[at];
        }
      }
      ASSERT_EQ(std::ranges::count(visits, 1), schedule.pieces()) << tiling.name();
    }
  }
  EXPECT_GT(tails, 1000);
}

TEST(Tilings, OnlyALongProductSharesOutItsLastWave) {
  const auto tail = [](Index k) {
    return gpu::register_tilings({Dtype::kFp32, {}, 4096, 4096, k}, h100_sxm()).at(0).tail;
  };
  EXPECT_EQ(tail(4096).tiles, 32 * 16 % 132);
  EXPECT_EQ(tail(64).tiles, 0);
}

TEST(Repacking, IsOnlyForWhatTheHardwareCannotRead) {
  const auto b_of = [](Dtype dtype, Layout layout, Index n) {
    return gpu::Operand::b_of({dtype, layout, 64, n, 4096});
  };
  EXPECT_FALSE(b_of(Dtype::kBf16, {}, 4104).needs_repacking());
  EXPECT_FALSE(b_of(Dtype::kInt8, kNt, 4097).needs_repacking());
  const gpu::Operand padded = b_of(Dtype::kBf16, {}, 4097).repacked();
  EXPECT_TRUE(!padded.k_major && padded.pitch_bytes == 8320);
  const gpu::Operand turned = b_of(Dtype::kInt8, {}, 512).repacked();
  EXPECT_TRUE(turned.k_major && turned.pitch_bytes == 4096 && turned.lines() == 512);
}

}  // namespace
}  // namespace gemmflops::test
