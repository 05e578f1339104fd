// The host's side of the GPU kernels: which one runs, with what tiling, and who does which tile.
#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "kernels/cuda/tiling/occupancy.hpp"
#include "kernels/cuda/tiling/rotation.hpp"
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

Tiling choice(const Problem& problem, const DeviceInfo& card = h100_sxm()) {
  return gpu::first_choice(gpu::native_tilings(problem, card), problem, card);
}

std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& card = h100_sxm()) {
  return gpu::tilings_of(NativeKernel::kWgmma, problem, card);
}

double share_of_sms_busy(const Problem& problem) {
  const Tiling tiling = choice(problem);
  const double per_sm = gpu::count_blocks(problem, tiling) / 132;
  return tiling.stream_k.tiles > 0 ? 1 : per_sm / std::ceil(per_sm);
}

TEST(Tuned, WeighsOnlyWhatTheCardCanRun) {
  std::mt19937 random(7);
  for (const int capability : {75, 80, 86, 89, 90, 100, 103, 120, 990}) {
    const DeviceInfo card = gpu_info("Card", capability, 80, 1500);
    for (int round = 0; round < 100; ++round) {
      Problem problem = random_problem(random, 14);
      if (problem.batch == 1 && round % 3 == 0) problem.experts = 7;
      const std::vector<Tiling> tilings = gpu::native_tilings(problem, card);
      ASSERT_FALSE(tilings.empty());
      for (const Tiling& tiling : tilings) {
        ASSERT_TRUE(tiling.cluster_blocks() <= (capability == 90 ? gpu::kMostClusterBlocks : 1));
        ASSERT_TRUE(std::isfinite(gpu::estimate_cycles(problem, tiling, card))) << tiling.name();
      }
      for (const Tiling& tiling : {tilings.front(), tilings.back()}) {
        const Kernel* kernel = find_kernel(all_kernels(), tiling.kernel_name(), DeviceKind::kGpu);
        const bool is_for_turing = tiling.kernel == NativeKernel::kTuringMma;
        EXPECT_TRUE(kernel != nullptr ? !kernel->support.refusal(problem, card)
                                      : is_for_turing == (capability < 80))
            << tiling.kernel_name() << " on " << capability;
      }
    }
  }
}

TEST(Tuned, TakesTheBestUnitThatACardHas) {
  const auto kernel = [](Dtype dtype, int capability) {
    return choice({dtype, {}, 4097, 4097, 4097}, gpu_info("Card", capability, 80, 1500)).kernel;
  };
  EXPECT_EQ(kernel(Dtype::kFp8, 90), NativeKernel::kWgmma);
  EXPECT_EQ(kernel(Dtype::kFp32, 90), NativeKernel::kFfma);
  EXPECT_EQ(kernel(Dtype::kFp32, 80), NativeKernel::kRegister);
  EXPECT_EQ(kernel(Dtype::kFp64, 90), NativeKernel::kDmma);
  EXPECT_EQ(kernel(Dtype::kFp64, 80), NativeKernel::kMma);
  EXPECT_EQ(kernel(Dtype::kFp64, 89), NativeKernel::kRegister);
  EXPECT_EQ(kernel(Dtype::kBf16, 120), NativeKernel::kMma);
  EXPECT_EQ(kernel(Dtype::kBf16, 75), NativeKernel::kTiled);
  EXPECT_EQ(kernel(Dtype::kFp8, 86), NativeKernel::kTiled);
  for (const Dtype dtype : {Dtype::kFp16, Dtype::kInt8})
    EXPECT_EQ(kernel(dtype, 75), NativeKernel::kTuringMma);
  if (gpu::first_mma_capability(Scalar::kE4m3) != 89) return;
  for (const int capability : {89, 100, 120}) {
    for (const Dtype dtype : {Dtype::kFp8, Dtype::kFp8Fast, Dtype::kFp8E5m2})
      EXPECT_EQ(kernel(dtype, capability), NativeKernel::kMma);
  }
}

TEST(Tuned, UsesNoInstructionThatTheLoadedCodeLacks) {
  DeviceInfo card = h100_sxm();
  card.lacks_wgmma_code = true;
  for (const int code : {75, 80}) {
    card.code_capability = code;
    for (const DtypeInfo& type : kDtypes) {
      for (const Tiling& tiling : gpu::native_tilings({type.dtype, kNt, 16, 512, 8192}, card)) {
        const bool needs_80 =
            tiling.kernel == NativeKernel::kMma || tiling.kernel == NativeKernel::kGemv;
        EXPECT_FALSE(is_persistent(tiling.kernel)) << type.name;
        EXPECT_TRUE(!tiling.sums_in_cluster && (!needs_80 || (code == 80 && !is_fp8(type.dtype))))
            << type.name << ' ' << tiling.kernel_name() << ' ' << tiling.name();
      }
    }
  }
}

TEST(Tuned, FitsEachCardsSharedMemoryAndAFewRows) {
  for (const auto& [capability, kibibytes] :
       {std::pair{75, 64}, {80, 163}, {86, 99}, {87, 163}, {89, 99}, {100, 227}, {120, 99}}) {
    const DeviceInfo card = gpu_info("Card", capability, 80, 1500);
    const int stages = capability == 75 ? 2 : 3;
    int largest = 0;
    for (const Tiling& tiling : gpu::native_tilings({Dtype::kFp16, kNt, 4096, 4096, 4096}, card)) {
      EXPECT_LE(tiling.blocks_per_sm * stages * (tiling.rows + tiling.columns) / 8, kibibytes);
      largest = std::max(largest, tiling.columns);
    }
    EXPECT_EQ(largest, kibibytes > 144 ? 256 : 128) << capability;
    EXPECT_EQ(choice({Dtype::kFp16, kNt, 16, 8192, 8192}, card).rows, 32) << capability;
  }
}

TEST(Tuned, CopiesNoWeightsForAFewRows) {
  const Tiling tf32 = choice({Dtype::kTf32, {}, 47, 5360, 11392});
  EXPECT_TRUE(tf32.kernel == NativeKernel::kMma || tf32.is_swapped);
  EXPECT_EQ(choice({Dtype::kFp32, kNt, 1, 8192, 8192}).kernel, NativeKernel::kGemv);
}

// wgmma would transpose B first, and take a fifth longer or more.
TEST(Tuned, ReadsANarrowTf32OperandAsItLies) {
  DeviceInfo card = h100_sxm();
  for (const double gbytes_per_s : {3352, 4814}) {
    card.gbytes_per_s = gbytes_per_s;
    const Tiling tiling = choice({Dtype::kTf32, {true, false}, 976, 64, 130528}, card);
    EXPECT_EQ(tiling.kernel, NativeKernel::kMma) << tiling.name();
  }
}

TEST(Tuned, PlaysPingPongWhereKIsShort) {
  EXPECT_TRUE(choice({Dtype::kBf16, kNt, 8512, 3648, 1088}).is_ping_pong);
  EXPECT_FALSE(choice({Dtype::kBf16, kNt, 8192, 8192, 8192}).is_ping_pong);
}

TEST(Tilings, PromoteFp8UnlessKIsOneStep) {
  for (const Index k : {16, 128, 129, 144, 4096}) {
    for (const Tiling& tiling : wgmma_tilings({Dtype::kFp8, kNt, 4096, 4096, k}))
      ASSERT_EQ(promotes(tiling.arithmetic), k > 128) << k << ' ' << tiling.name();
  }
}

TEST(Tuned, ShortlistStartsWithTheFirstChoiceAndRepeatsNothing) {
  const Problem problem{Dtype::kBf16, kNt, 1200, 3000, 2048};
  const std::vector<Tiling> list = gpu::shortlist(wgmma_tilings(problem), problem, h100_sxm(), 24);
  ASSERT_EQ(list.size(), 24U);
  EXPECT_EQ(list[0], choice(problem));
  for (const Tiling& tiling : list) EXPECT_EQ(std::ranges::count(list, tiling), 1);
}

TEST(Tilings, KeepTheSmsBusy) {
  for (Index side = 1024; side <= 8192; side += 256)
    EXPECT_GT(share_of_sms_busy({Dtype::kBf16, kNt, side, side, side}), 0.7) << side;
  EXPECT_GT(share_of_sms_busy({Dtype::kBf16, kNt, 128, 384, 100000}), 0.7);
}

TEST(Tilings, NeedNoSecondLaunchWhereItCouldNotOverlapTheFirst) {
  DeviceInfo old_cuda = h100_sxm();
  old_cuda.overlaps_in_graphs = false;
  std::mt19937 random(14);
  int fours = 0;
  for (int round = 0; round < 300; ++round) {
    const Problem problem = random_problem(random, 14);
    for (const Tiling& tiling : wgmma_tilings(problem, old_cuda)) {
      if (tiling.multicast_blocks() < 4 || tiling.sums_in_cluster) continue;
      ++fours;
      EXPECT_LE(gpu::TileScheduler(as_multiplied(problem, tiling), tiling).pieces(), 30)
          << tiling.name();
    }
  }
  EXPECT_GT(fours, 100);
}

TEST(Tilings, TheFirstChoiceComputesLittleThatIsNotInC) {
  std::mt19937 random(16);
  for (int round = 0; round < 400; ++round) {
    const auto side = [&] { return 64 * static_cast<Index>(1 + random() % (2U << random() % 7)); };
    const Problem problem{
        round % 2 == 0 ? Dtype::kBf16 : Dtype::kFp32, kNt, side(), side(), 8192, 8};
    const Tiling tiling = choice(problem);
    const Problem product = as_multiplied(problem, tiling);
    EXPECT_LE(round_up<Index>(product.m, tiling.rows) * round_up<Index>(product.n, tiling.columns),
              2 * problem.m * problem.n)
        << problem.m << 'x' << problem.n << ' ' << tiling.name();
  }
}

TEST(Tilings, AKernelThatCopiesGivesWayWhereTheCopyDoesNotFit) {
  const auto kernel_with = [](Dtype dtype, Index free_bytes) {
    const Problem odd_rows{dtype, {}, 3000000, 4096, 4097};
    const std::vector<Tiling> tilings =
        gpu::within_memory(gpu::native_tilings(odd_rows, h100_sxm()), odd_rows, free_bytes);
    return gpu::first_choice(tilings, odd_rows, h100_sxm()).kernel;
  };
  EXPECT_EQ(kernel_with(Dtype::kFp32, Index{60} << 30), NativeKernel::kFfma);
  EXPECT_EQ(kernel_with(Dtype::kFp32, Index{6} << 30), NativeKernel::kRegister);
  // `out_of_memory` says more than a speed without tensor cores would.
  EXPECT_EQ(kernel_with(Dtype::kBf16, Index{6} << 30), NativeKernel::kWgmma);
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
    const Problem given = random_problem(random, 12);
    const std::vector<Tiling> tilings = gpu::native_tilings(given, h100_sxm());
    for (int pick = 0; pick < 3; ++pick) {
      const Tiling& tiling = tilings.at(random() % tilings.size());
      const Problem problem = as_multiplied(given, tiling);
      const gpu::TileScheduler scheduler(problem, tiling);
      std::map<std::array<Index, 3>, int> steps_done;
      for (unsigned number = 0; number < scheduler.pieces(); ++number) {
        const gpu::Piece piece = scheduler.at(number);
        const gpu::Place& tile = piece.tile;
        ASSERT_TRUE(tile.matrix < problem.batch && tile.rows > 0 && tile.columns > 0);
        ASSERT_TRUE(Index{tile.row} + tile.rows <= problem.m &&
                    Index{tile.column} + tile.columns <= problem.n);
        int& done = steps_done[{tile.matrix, tile.row, tile.column}];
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
  for (int round = 0; round < 100; ++round) {
    Problem problem = random_problem(random, 12);
    problem.k += 4096;
    for (const Tiling& tiling : wgmma_tilings(problem)) {
      if (tiling.stream_k.tiles == 0 && random() % 50 != 0) continue;
      tails += tiling.stream_k.tiles > 0 ? 1 : 0;
      const gpu::TileScheduler scheduler(as_multiplied(problem, tiling), tiling);
      const auto workers =
          static_cast<unsigned>(std::min<Index>(scheduler.pieces(), 132 / tiling.cluster_blocks()));
      std::vector<int> visits(static_cast<std::size_t>(scheduler.pieces()));
      const auto rotation = static_cast<unsigned>(round % 2 == 0 ? 0 : random() % workers);
      for (unsigned worker = 0; worker < workers; ++worker) {
        for (unsigned at = worker; at < scheduler.pieces();
             at = scheduler.after(at, workers, rotation)) {
          ++visits[at];
        }
      }
      ASSERT_EQ(std::ranges::count(visits, 1), scheduler.pieces()) << tiling.name();
    }
  }
  EXPECT_GT(tails, 1000);
}

// Each matrix has a whole tile above a low one, so even workers would get all the whole ones.
TEST(Scheduler, RotationSharesOutTheTilesAtAnEdge) {
  constexpr unsigned kWorkers = 132;
  const Tiling tiling{gpu::NativeKernel::kWgmma, 128, 128, 64};
  const Problem ragged{Dtype::kBf16, kNt, 192, 128, 512, 2 * kWorkers};
  const gpu::TileScheduler scheduler(ragged, tiling);
  const unsigned rotation = gpu::best_rotation(ragged, tiling, kWorkers);
  for (unsigned worker = 0; worker < kWorkers; ++worker) {
    int rows = 0;
    for (unsigned at = worker; at < scheduler.pieces();
         at = scheduler.after(at, kWorkers, rotation))
      rows += scheduler.at(at).tile.rows;
    ASSERT_EQ(rows, 2 * ragged.m) << worker;
  }
  EXPECT_EQ(gpu::best_rotation({Dtype::kBf16, kNt, 4096, 4096, 4096}, tiling, kWorkers), 0U);
}

// Both ways of numbering: a block for each piece, and workers that stay.
TEST(Scheduler, CoversEachExpertsRowsOnce) {
  std::mt19937 random(10);
  for (int round = 0; round < 200; ++round) {
    Problem problem{Dtype::kBf16, kNt, 0, 1 + static_cast<Index>(random() % 600), 64};
    problem.experts = 2 + static_cast<Index>(random() % 20);
    std::vector<std::int32_t> offsets{0};
    for (Index expert = 0; expert < problem.experts; ++expert)
      offsets.push_back(offsets.back() + static_cast<int>(random() % (1U << random() % 13)));
    problem.m = ++offsets.back();
    const std::vector<Tiling> tilings = wgmma_tilings(problem);
    const gpu::TileScheduler scheduler(problem, tilings.at(random() % tilings.size()));
    for (const bool persistent : {false, true}) {
      std::set<std::pair<unsigned, unsigned>> corners;
      Index covered = 0;
      gpu::ExpertCursor cursor;
      for (unsigned number = 0; number < scheduler.pieces(); ++number) {
        const gpu::Piece piece = persistent
                                     ? scheduler.among_experts(number, offsets.data(), cursor)
                                     : scheduler.at(number, offsets.data());
        if (piece.steps == 0) break;
        const gpu::Place& tile = piece.tile;
        if (tile.rows <= 0) continue;
        const auto row = static_cast<int>(tile.row);
        ASSERT_TRUE(row >= offsets.at(tile.b_matrix) &&
                    row + tile.rows <= offsets.at(tile.b_matrix + 1));
        ASSERT_TRUE(corners.emplace(tile.row, tile.column).second);
        covered += Index{tile.rows} * tile.columns;
      }
      EXPECT_EQ(covered, problem.c_elements());
    }
  }
}

TEST(Tilings, OnlyALongProductSharesOutItsLastWave) {
  const auto tail = [](Index k) { return choice({Dtype::kFp32, {}, 4096, 4096, k}).stream_k; };
  EXPECT_EQ(tail(4096).tiles, 32 * 16 % 132);
  EXPECT_EQ(tail(64).tiles, 0);
}

TEST(Repacking, IsOnlyForWhatTheHardwareCannotRead) {
  const auto b_of = [](Dtype dtype, Layout layout, Index n) {
    return gpu::inputs_of({dtype, layout, 64, n, 4096}, NativeKernel::kWgmma).b;
  };
  EXPECT_FALSE(b_of(Dtype::kBf16, {}, 4104).is_copy);
  EXPECT_FALSE(b_of(Dtype::kInt8, kNt, 4097).is_copy);
  const MatrixDesc padded = b_of(Dtype::kBf16, {}, 4097);
  EXPECT_TRUE(!padded.k_major && padded.pitch_bytes() == 8320);
  const MatrixDesc turned = b_of(Dtype::kInt8, {}, 512);
  EXPECT_TRUE(turned.k_major && turned.pitch_bytes() == 4096 && turned.lines() == 512);
}

}  // namespace
}  // namespace gemmflops::test
