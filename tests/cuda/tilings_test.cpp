// The rules choose among many tilings, so each is forced here, whether or not it would be chosen.
#include <algorithm>

#include "kernels/cuda/wgmma/tiles.hpp"
#include "tests/cuda/forms.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

class Tilings : public OnGpu {
 protected:
  static void expect_right(const Problem& problem, const std::vector<Form>& forms,
                           Method method = once({})) {
    ASSERT_FALSE(forms.empty()) << name_of(problem.dtype);
    // The forecast's smaller problems may not have this tiling.
    Support whole_only = any_problem();
    whole_only.rules = [&](const Problem& part, const DeviceInfo&) {
      return part.flop() < problem.flop() ? Refusal("a part") : Refusal();
    };
    std::vector<Kernel> kernels;
    for (const Form& form : forms) {
      method.kernels.push_back(form.kernel->name + (' ' + form.tiling.name()));
      kernels.push_back({method.kernels.back(), DeviceKind::kGpu, "", whole_only,
                         [=](const Problem& whole, Device& device) {
                           return std::vector{form.kernel->launcher(whole, form.tiling, device)};
                         }});
    }
    for (const Row& row : measure(gpu(), case_of(problem, method), kernels)) {
      EXPECT_TRUE(row.ok() && row.checked_pct == 100) << show(row);
    }
  }

  static void expect_one_right(const Problem& problem, const std::string& name) {
    std::vector<Form> forms = forms_for(problem, gpu().info());
    std::erase_if(forms, [&](const Form& form) { return form.name() != name; });
    ASSERT_EQ(forms.size(), 1U);
    expect_right(problem, forms);
  }

  /// Returns how many of the tilings had a stream_k.
  static Index expect_all_right(const Problem& problem, const Method& method = once({})) {
    const std::vector<Form> forms = forms_for(problem, gpu().info());
    // Hopper has a tiled kernel for every type.
    if (forms.empty() && gpu().info().compute_capability != 90) return 0;
    expect_right(problem, forms, method);
    return std::ranges::count_if(forms, &Form::has_stream_k);
  }
};

// Racecheck takes time for every access to shared memory, so it needs each form on little work.
class EachForm : public Tilings, public ::testing::WithParamInterface<DtypeInfo> {};

TEST_P(EachForm, SmallestShape) {
  const std::vector<LeastCase> cases = least_cases(GetParam().dtype, gpu().info());
  if (cases.empty()) GTEST_SKIP() << "no tiled kernel takes the type on this card";
  for (const LeastCase& least : cases) expect_right(least.problem, {least.form});
}

INSTANTIATE_TEST_SUITE_P(, EachForm, ::testing::ValuesIn(kDtypes), [](const auto& entry) {
  std::string name(entry.param.name);
  std::ranges::replace(name, '-', '_');
  return name;
});

// It needs no GPU, so a change of the rules that leaves a form without a case fails in CI too.
TEST(LeastCases, HaveEveryTileOnLittleWork) {
  for (const DtypeInfo& type : kDtypes) {
    const std::vector<LeastCase> cases = least_cases(type.dtype, h100_sxm());
    for (const LeastCase& least : cases) {
      EXPECT_LT(least.problem.flop() / least.form.tiling.cluster_blocks(), 1.5e8)
          << least.form.name();
    }
    EXPECT_TRUE(std::ranges::any_of(cases, &Form::has_stream_k, &LeastCase::form)) << type.name;
    if (type.dtype == Dtype::kFp64) continue;
    for (const gpu::WgmmaTile& tile : gpu::kWgmmaTiles) {
      const auto fills_tile = [&](const LeastCase& least) {
        return least.form.tiling.depth * least.problem.a().element_bytes() == 128 &&
               least.form.kernel->tilings != gpu::mma_tilings && least.problem.m == tile.rows &&
               least.problem.n == tile.columns;
      };
      EXPECT_TRUE(!tile.serves(type.dtype) || std::ranges::any_of(cases, fills_tile))
          << type.name << ' ' << tile.rows << 'x' << tile.columns;
    }
  }
}

// The second tile reuses the shared memory through which the first is still being written out.
TEST_F(Tilings, SmallBatchGivesABlockASecondTile) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  const Problem problem{Dtype::kBf16, {}, 128, 256, 64, gpu().info().processors + 1};
  expect_one_right(problem, "wgmma 128x256x64");
}

// A cluster for every four SMs is more than the card holds, so the last ones run as pairs.
TEST_F(Tilings, SmallBatchOfFoursTakesASecondLaunch) {
  if (gpu().info().compute_capability != 90) GTEST_SKIP() << "needs wgmma";
  if (!gpu().info().overlaps_in_graphs) GTEST_SKIP() << "needs CUDA 12.3";
  expect_one_right({Dtype::kBf16, {}, 128, 128, 128, gpu().info().processors / 4},
                   "wgmma 64x64x64 cluster 2x2");
}

TEST_F(Tilings, MediumRaggedShapes) {
  for (const DtypeInfo& type : kDtypes) {
    expect_all_right({type.dtype, layout_at(0), 272, 304, 528});
    expect_all_right({type.dtype, layout_at(3), 259, 263, 517, 2, 2, -3});
    expect_all_right({type.dtype, layout_at(1), 21, 45, 528, 2});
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
