// The rules choose among many tilings, so each is forced here, whether or not it would be chosen.
#include "kernels/cuda/tilings.hpp"

#include <set>

#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"

namespace gemmflops::test {
namespace {

struct TiledKernel {
  const char* name;
  std::vector<gpu::Tiling> (*tilings)(const Problem&, const DeviceInfo&);
  Launcher (*launcher)(const Problem&, const gpu::Tiling&, Device&);
};

constexpr std::array<TiledKernel, 4> kTiledKernels{{
    {"register", gpu::register_tilings,
     [](const Problem& problem, const gpu::Tiling& tiling, Device& device) {
       return gpu::register_launcher(problem, tiling, device);
     }},
    {"mma", gpu::mma_tilings, gpu::mma_launcher},
    {"wgmma", gpu::wgmma_tilings, gpu::wgmma_launcher},
    {"split", gpu::wgmma_tilings, gpu::split_launcher},
}};

class Tilings : public OnGpu {
 protected:
  /// Returns how many of the tilings had a tail.
  static int expect_all_right(const Problem& problem, const Method& method = once({})) {
    int tails = 0;
    std::vector<Kernel> kernels;
    Method forced = method;
    for (const TiledKernel& tiled : kTiledKernels) {
      const Kernel& listed = *find_kernel(all_kernels(), tiled.name, DeviceKind::kGpu);
      if (listed.refusal(problem, gpu().info())) continue;
      std::set<std::string> forms;
      for (const gpu::Tiling& tiling : tiled.tilings(problem, gpu().info())) {
        gpu::Tiling form = tiling;
        form.splits = std::min(tiling.splits, 2);
        if (tiling.tail.shares == 2 || tiling.tail.shares == 3) continue;
        if (!forms.insert(form.name()).second) continue;
        tails += tiling.tail.tiles > 0 ? 1 : 0;
        forced.kernels.push_back(tiled.name + (' ' + tiling.name()));
        kernels.push_back({forced.kernels.back(), DeviceKind::kGpu, "",
                           // The forecast's smaller problems may not have this tiling.
                           [&](const Problem& part, const DeviceInfo&) {
                             return part.flop() < problem.flop() ? Refusal("a part") : Refusal();
                           },
                           [=](const Problem& whole, Device& device) {
                             return std::vector{tiled.launcher(whole, tiling, device)};
                           }});
      }
    }
    for (const Row& row : measure(gpu(), case_of(problem, forced), kernels)) {
      EXPECT_TRUE(row.ok() && row.checked_pct == 100) << show(row);
    }
    return tails;
  }
};

TEST_F(Tilings, SmallRaggedShapes) {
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

TEST_F(Tilings, SmallShapesThatAreAllTail) {
  int tails = 0;
  for (const DtypeInfo& type : kDtypes) {
    tails += expect_all_right({type.dtype, layout_at(1), 139, 263, 4112, 1, 2, -3});
  }
  EXPECT_GT(tails, 0);
}

TEST_F(Tilings, TailAfterAWholeWave) {
  int tails = 0;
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
}

}  // namespace
}  // namespace gemmflops::test
