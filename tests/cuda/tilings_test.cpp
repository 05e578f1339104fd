// The rule chooses among many tilings, so each is forced here, whether or not it would be chosen.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "device/grids.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/layout.hpp"
#include "measure/workload.hpp"
#include "tests/cuda/forms.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/products.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

using gpu::Tiling;

bool has_stream_k(const Tiling& tiling) { return tiling.stream_k.tiles > 0; }

class Tilings : public OnGpu {
 protected:
  static void expect_right(const Problem& problem, const std::vector<Tiling>& forms,
                           Method method = once({})) {
    ASSERT_FALSE(forms.empty()) << name_of(problem.dtype);
    // The forecast's smaller problems may not have this tiling.
    Support whole_only = any_problem();
    whole_only.rules = [&](const Problem& part, const DeviceInfo&) {
      return part.flop() < problem.flop() ? Refusal("a part") : Refusal();
    };
    std::vector<Kernel> kernels;
    for (const Tiling& tiling : forms) {
      method.kernels.push_back(full_name(tiling));
      kernels.push_back({method.kernels.back(), DeviceKind::kGpu, "", whole_only,
                         [=](const Problem& whole, Device& device) {
                           return std::vector{gpu::launcher_for(whole, tiling, device)};
                         }});
    }
    for (const Row& row : measure(gpu(), case_of(problem, method), kernels)) {
      EXPECT_TRUE(row.ok() && row.checked_pct == 100) << show(row);
    }
  }

  static void expect_one_right(const Problem& problem, const std::string& name) {
    std::vector<Tiling> forms = all_tilings(problem, gpu().info());
    std::erase_if(forms, [&](const Tiling& tiling) { return full_name(tiling) != name; });
    ASSERT_EQ(forms.size(), 1U);
    expect_right(problem, forms);
  }

  /// Returns how many of the tilings had stream-K.
  static Index expect_all_right(const Problem& problem, const Method& method = once({})) {
    const std::vector<Tiling> forms = forms_for(problem, gpu().info());
    // Hopper has a tiled kernel for every type.
    if (forms.empty() && gpu().info().compute_capability != 90) return 0;
    expect_right(problem, forms, method);
    return std::ranges::count_if(forms, has_stream_k);
  }
};

// Racecheck takes time for every access to shared memory, so it needs each form on little work.
class EachForm : public Tilings, public ::testing::WithParamInterface<DtypeInfo> {};

TEST_P(EachForm, SmallestShape) {
  std::vector<LeastCase> cases = least_cases(GetParam().dtype, Scale::kNone, gpu().info());
  if (GetParam().dtype == Dtype::kFp8)
    std::ranges::copy(least_cases(Dtype::kFp8, Scale::kBlock, gpu().info()),
                      std::back_inserter(cases));
  if (cases.empty()) GTEST_SKIP() << "no tiled kernel takes the type on this card";
  for (const LeastCase& least : cases) expect_right(least.problem, {least.tiling});
}

INSTANTIATE_TEST_SUITE_P(, EachForm, ::testing::ValuesIn(kDtypes), [](const auto& entry) {
  std::string name(entry.param.name);
  std::ranges::replace(name, '-', '_');
  return name;
});

// It needs no GPU, so a change of the rules that leaves a form without a case fails in CI too.
TEST(LeastCases, HaveEveryTileOnLittleWork) {
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kFp8, Dtype::kFp32}) {
    const std::vector<LeastCase> cases = least_cases(dtype, Scale::kNone, h100_sxm());
    for (const auto& [problem, tiling] : cases)
      EXPECT_LT(problem.flop() / tiling.cluster_blocks(), 4e8) << full_name(tiling);
    EXPECT_TRUE(std::ranges::any_of(cases, has_stream_k, &LeastCase::tiling));
    for (int columns = 16; columns <= 256; columns += columns < 160 ? 16 : 32) {
      EXPECT_TRUE(std::ranges::any_of(cases,
                                      [&](const LeastCase& least) {
                                        return least.tiling.rows == 128 &&
                                               least.tiling.columns == columns;
                                      }))
          << name_of(dtype) << ' ' << columns;
    }
  }
}

// The second tile reuses the shared memory through which the first is still being written out.
TEST_F(Tilings, SmallBatchGivesABlockASecondTile) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  const Index batch = gpu().info().processors + 1;
  expect_one_right({Dtype::kBf16, {}, 128, 256, 64, batch}, "wgmma 128x256x64");
  expect_one_right({Dtype::kFp32, {}, 128, 32, 32, batch}, "ffma 128x32x32");
  // TMA stores only for a block with more than a few tiles.
  expect_one_right({Dtype::kFp64, {}, 32, 32, 16, gpu::kFewTiles * batch}, "dmma 32x32x16");
}

// A warpgroup shares its buffers, from chunk to chunk and from tile to tile.
TEST_F(Tilings, SmallTransposedTilesFollowEachOther) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  for (const Index tiles_each : {1, gpu::kFewTiles}) {
    const Index batch = tiles_each * gpu().info().processors + 1;
    expect_one_right({Dtype::kBf16, {}, 144, 40, 16, batch}, "wgmma 64x144x64 B-first");
    expect_one_right({Dtype::kTf32, {}, 96, 36, 8, batch}, "wgmma 64x96x32 B-first");
  }
}

// Blocks end after an odd count of tiles or an even one, and the second warpgroup may have none.
TEST_F(Tilings, SmallWarpgroupsPlayPingPong) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  for (const Index tiles_each : {1, 2}) {
    const Index batch = tiles_each * gpu().info().processors + 1;
    expect_one_right({Dtype::kBf16, {}, 72, 32, 72, batch}, "wgmma 128x32x64 ping-pong");
    expect_one_right({Dtype::kBf16, {}, 32, 72, 16, batch}, "wgmma 128x32x64 B-first ping-pong");
  }
}

TEST_F(Tilings, SmallTilesComeFromAQueue) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  const Index batch = (gpu::kFewWaves + 1) * Index{gpu().info().processors};
  expect_one_right({Dtype::kBf16, {}, 8, 64, 16, batch / 2}, "wgmma 64x32x64 cluster 1x2");
  expect_one_right({Dtype::kFp32, {}, 8, 32, 8, batch}, "ffma 32x64x32");
}

// A cluster for every four SMs is more than the card holds, so the last ones run as pairs.
TEST_F(Tilings, SmallBatchOfFoursTakesASecondLaunch) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  if (!gpu().info().overlaps_in_graphs) GTEST_SKIP() << "needs CUDA 12.3";
  for (const Index down : {1, 2, 4}) {
    expect_one_right({Dtype::kBf16, {}, 64 * down, 256 / down, 128, gpu().info().processors / 4},
                     fmt::format("wgmma 64x64x64 cluster {}x{}", down, 4 / down));
  }
}

TEST_F(Tilings, MediumRaggedShapes) {
  for (const DtypeInfo& type : kDtypes) {
    expect_all_right({type.dtype, layout_at(0), 272, 304, 528});
    expect_all_right({type.dtype, layout_at(3), 259, 263, 517, 2, 2, -3});
    expect_all_right({type.dtype, layout_at(1), 21, 45, 528, 2});
  }
}

// C ends within a line and within a box, and has gaps that must stay as they are.
TEST_F(Tilings, MediumTransposedEdges) {
  for (const DtypeInfo& type : kDtypes) {
    for (const Index batch : {1, 90}) {
      Problem problem{
          type.dtype, layout_at(batch == 1 ? 1 : 0), 301, 328, batch == 1 ? 4112 : 48, batch, 2};
      problem.ldc = 344;
      if (batch > 1 && type.output == Scalar::kBf16 && is_fp8(type.dtype))
        problem.output = Scalar::kF32;
      std::vector<Tiling> forms = forms_for(problem, gpu().info());
      std::erase_if(forms, [](const Tiling& tiling) { return !tiling.is_swapped; });
      if (!forms.empty()) expect_right(problem, forms);
    }
  }
}

// The sides are aligned, as Cᵀ is computed only where they are.
TEST_F(Tilings, IndicesPastTwoToThe31EitherWayRound) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  if (gpu().free_bytes() < Index{30} << 30) GTEST_SKIP() << "needs 30 GiB";
  constexpr Index kSide = 46352;
  Method method = once({});
  method.verify_full = true;
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kTf32, Dtype::kFp32}) {
    for (const Problem& problem :
         {Problem{dtype, {}, kSide, kSide, 16}, Problem{dtype, {}, kSide, 16, kSide},
          Problem{dtype, {}, 16, kSide, kSide}}) {
      std::vector<Tiling> forms;
      for (const bool is_swapped : {false, true}) {
        std::vector<Tiling> tilings = gpu::native_tilings(problem, gpu().info());
        std::erase_if(tilings,
                      [&](const Tiling& tiling) { return tiling.is_swapped != is_swapped; });
        forms.push_back(gpu::first_choice(tilings, problem, gpu().info()));
      }
      expect_right(problem, forms, method);
    }
  }
}

TEST_F(Tilings, SeveralTilesForEachBlockInEveryLayout) {
  for (const DtypeInfo& type : kDtypes) {
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      // Both one step along k and many, and both an aligned C and one that is not.
      const Index k = layout % 2 == 0 ? 1296 : 80;
      expect_all_right({type.dtype, layout_at(layout), 1936, layout < 2 ? 1808 : 1801, k, 3});
    }
  }
}

Problem with_epilogue(Problem problem, Activation activation) {
  if (problem.dtype != Dtype::kInt8) problem.epilogue = {true, activation};
  return problem;
}

TEST_F(Tilings, MediumEpiloguesAndStrides) {
  for (const DtypeInfo& type : kDtypes) {
    expect_all_right(
        with_epilogue({type.dtype, layout_at(1), 203, 328, 528, 2}, Activation::kGelu));
    Problem padded =
        with_epilogue({type.dtype, layout_at(0), 150, 301, 400, 1, 2, -3}, Activation::kRelu);
    padded.lda = 448;
    padded.ldb = padded.ldc = 320;
    if (type.output == Scalar::kBf16) padded.output = Scalar::kF32;
    expect_all_right(padded);
  }
}

TEST_F(Tilings, MediumScales) {
  for (const Scale scale : {Scale::kTensor, Scale::kRow, Scale::kBlock}) {
    Problem problem =
        with_epilogue({Dtype::kFp8, layout_at(1), 267, 712, 1168, 2}, Activation::kNone);
    problem.scale = scale;
    expect_all_right(problem);
    problem.dtype = Dtype::kFp8E5m2;
    problem.output = Scalar::kF16;
    problem.m = 7;
    problem.k = 6272;
    expect_all_right(problem);
  }
}

TEST_F(Tilings, MediumExperts) {
  for (const DtypeInfo& type : kDtypes) {
    for (const Index m : {11, 2100}) {
      Problem problem =
          with_epilogue({type.dtype, layout_at(m < 100 ? 1 : 0), m, 328, 400}, Activation::kNone);
      problem.experts = 9;
      problem.routing = Routing::kSkewed;
      if (is_fp8(type.dtype))
        problem.scale = type.dtype == Dtype::kFp8 ? Scale::kBlock : Scale::kRow;
      expect_all_right(problem);
    }
  }
}

// Every tiling has enough waves for the queue here, whose counters each launch leaves to the next.
TEST_F(Tilings, ManyWavesBackToBack) {
  Method method = timed({});
  method.samples = 1;
  const Index batch = (gpu::kFewWaves + 1) * Index{gpu().info().processors};
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kTf32, Dtype::kFp32, Dtype::kFp64})
    expect_all_right({dtype, layout_at(dtype == Dtype::kTf32 ? 2 : 1), 136, 72, 72, batch}, method);
}

// Which worker draws a piece differs from launch to launch. The order of its sums must not.
TEST_F(Tilings, ManyWavesGiveTheSameBitsEachTime) {
  const Index batch = 2 * (gpu::kFewWaves + 1) * Index{gpu().info().processors};
  for (const Dtype dtype : {Dtype::kTf32, Dtype::kFp32, Dtype::kFp64}) {
    const Problem problem{dtype, layout_at(1), 136, 72, 96, batch};
    Workload workload(gpu(), case_of(problem, once({})));
    workload.fill_inputs(Fill::kNormal, 1, 1);
    const std::vector<Operands> operands = workload.operands(1);
    for (const Tiling& tiling : forms_for(problem, gpu().info())) {
      const Launcher launcher = gpu::launcher_for(problem, tiling, gpu());
      const auto recorded = gpu().batch(problem, launcher.launch, operands, Replay::kRecorded);
      std::set<std::uint64_t> fingerprints;
      for (int launch = 0; launch < 4; ++launch) {
        recorded->run(false);
        fingerprints.insert(workload.fingerprint_outputs(1));
      }
      EXPECT_EQ(fingerprints.size(), 1U) << name_of(dtype) << ' ' << full_name(tiling);
    }
  }
}

TEST_F(Tilings, ManyWavesWithVectorsAndExperts) {
  const Index batch = (gpu::kFewWaves + 1) * Index{gpu().info().processors};
  for (const auto& [dtype, scale] : {std::pair{Dtype::kBf16, Scale::kNone},
                                     {Dtype::kFp8, Scale::kRow},
                                     {Dtype::kFp8, Scale::kBlock},
                                     {Dtype::kFp32, Scale::kNone}}) {
    Problem problem = with_epilogue({dtype, layout_at(1), 136, 72, 96, batch}, Activation::kGelu);
    problem.scale = scale;
    expect_all_right(problem);
    problem.m *= std::exchange(problem.batch, 1);
    problem.experts = 700;
    problem.routing = Routing::kSkewed;
    expect_all_right(problem);
  }
}

TEST_F(Tilings, MediumRandomProducts) {
  std::mt19937 random(21);
  for (int round = 0; round < 150; ++round) {
    const Problem problem = random_product(random, Support::everything().dtypes, 700);
    std::vector<Tiling> tilings = all_tilings(problem, gpu().info());
    std::ranges::shuffle(tilings, random);
    tilings.resize(std::min<std::size_t>(tilings.size(), 6));
    if (!tilings.empty()) expect_right(problem, tilings);
  }
}

TEST_F(Tilings, MediumShapesThatAreAllTail) {
  Index tails = 0;
  for (const DtypeInfo& type : kDtypes) {
    tails += expect_all_right({type.dtype, layout_at(1), 139, 263, 4112, 1, 2, -3});
  }
  EXPECT_GT(tails, 0);
}

TEST_F(Tilings, TailAfterAWholeWave) {
  Index tails = 0;
  for (const DtypeInfo& type : kDtypes) {
    tails += expect_all_right({type.dtype, layout_at(0), 1100, 2112, 6001, 2});
  }
  EXPECT_GT(tails, 0);
}

// A launch that would leave room gets none, so that its blocks can't crowd on some SMs.
TEST_F(Tilings, TheRuleCountsTheBlocksThatAnSmHolds) {
  constexpr Index kBytes = 32 << 20;
  Device& device = gpu();
  const DeviceInfo& card = device.info();
  const Buffer zeros = device.allocate(kBytes);
  device.set_bytes(zeros.get(), kBytes, 0);
  const std::vector<Operands> once{{.a = zeros.get(), .b = zeros.get(), .c = zeros.get()}};
  for (const DtypeInfo& type : kDtypes) {
    for (const int each : {1, 2, 3, 8}) {
      const Index batch = Index{each} * card.processors - 1;
      const Problem problem{type.dtype, layout_at(1), 16, 32, 64 / size_of(type.input), batch};
      for (const Tiling& tiling : all_tilings(problem, card)) {
        if (tiling.kernel != gpu::mma_kernel_for(type.dtype, card)) continue;
        const Launcher launcher = gpu::launcher_for(problem, tiling, device);
        const auto recorded = device.batch(problem, launcher.launch, once, Replay::kRecorded);
        EXPECT_EQ(dynamic_cast<const HasGrids&>(*recorded).grids().at(0).blocks_per_sm,
                  std::min(tiling.blocks_per_sm, card.usable_capability() >= 90 ? each : 8))
            << type.name << ' ' << tiling.name();
      }
    }
  }
}

// Launches in a graph overlap their set-up with the launch before, and share its scratch.
TEST_F(Tilings, RightBackToBack) {
  Method method = timed({});
  method.samples = 1;
  for (const Dtype dtype : {Dtype::kBf16, Dtype::kFp32, Dtype::kFp64}) {
    expect_all_right({dtype, {}, 515, 523, 2051}, method);
  }
  // Every cluster of four comes with a second launch here, which must wait for the padded copies.
  expect_all_right({Dtype::kBf16, {}, 515, 523, 515, 9}, method);
}

}  // namespace
}  // namespace gemmflops::test
