// A plugin that skips work while it is timed gets no speed, and one that doesn't is left in peace.
#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

constexpr Problem kSmall{Dtype::kFp32, {}, 12, 12, 64};

class Audit : public OnEachDevice {
 protected:
  static Kernel plugin_like(const std::string& name) {
    Kernel kernel = *find_kernel(all_kernels(), name, GetParam());
    kernel.is_plugin = true;
    return kernel;
  }

  /// A plugin whose launch is `cheat(operands, work)`, where `work()` makes the right product.
  template <class Cheat>
  static Kernel cheating(const Cheat& cheat) {
    Kernel kernel = plugin_like("right");
    kernel.name = "cheat";
    kernel.prepare = [cheat, prepare = kernel.prepare](const Problem& problem, Device& own) {
      std::vector<Launcher> launchers = prepare(problem, own);
      launchers[0].launch = [state = std::make_shared<Cheat>(cheat), right = launchers[0].launch](
                                const Operands& operands, void* stream) {
        (*state)(operands, [=] { right(operands, stream); });
      };
      return launchers;
    };
    return kernel;
  }

  /// The right kernel that is measured after it must come to no harm.
  static void expect_wrong(const Kernel& kernel, const std::string& part = "",
                           const std::vector<Cache>& caches = {Cache::kCold, Cache::kWarm}) {
    // On a busy CPU a batch can shrink to one launch, which leaves a cheat nothing to skip.
    ScriptedGpu steady_cpu(device().info());
    steady_cpu.always_works = true;
    steady_cpu.seconds = [](const Problem&, bool) { return 2e-5; };
    for (const Cache cache : caches) {
      Case job = case_of(kSmall, timed({kernel.name, "tiled"}));
      job.cache = cache;
      const std::vector<Row> rows =
          measure(on_gpu() ? device() : steady_cpu, job,
                  {kernel, *find_kernel(all_kernels(), "tiled", GetParam())});
      EXPECT_TRUE(failed_as(rows[0], status::kWrong, part)) << name_of(cache);
      EXPECT_TRUE(rows[1].ok()) << show(rows[1]);
    }
  }
};
GEMMFLOPS_ON_EACH_DEVICE(Audit);

TEST_P(Audit, PassesRightKernels) {
  const std::vector<std::string> names =
      on_gpu() ? std::vector<std::string>{"tuned", "cublas", "own-stream", "default-stream"}
               : std::vector<std::string>{"tiled", "blas"};
  std::vector<Kernel> plugins(names.size());
  std::ranges::transform(names, plugins.begin(), plugin_like);
  for (const Fill fill : {Fill::kNormal, Fill::kPositive, Fill::kZeros}) {
    for (const Cache cache : {Cache::kCold, Cache::kWarm}) {
      Case job = case_of({on_gpu() ? Dtype::kBf16 : Dtype::kFp32, {}, 65, 72, 80, 2, 2, 1},
                         timed(names), fill);
      job.cache = cache;
      for (const Row& row : measure(device(), job, plugins)) EXPECT_TRUE(row.ok()) << show(row);
    }
  }
}

TEST_P(Audit, FailsOneThatWorksOnlyOverPoison) {
  expect_wrong(plugin_like("only-over-poison"), "a timed launch skipped it, C[");
}

TEST_P(Audit, FailsOneThatWorksOnlyForTheFirstAndTheLastC) {
  expect_wrong(
      cheating([seen = std::set<void*>()](const Operands& operands, const auto& work) mutable {
        seen.insert(operands.c);
        if (std::distance(seen.begin(), seen.find(operands.c)) < 2) work();
      }));
}

// What it leaves in memory is right after every batch.
TEST_P(Audit, FailsOneThatSkipsARepeatOfTheCallBefore) {
  const auto cheat = [last = Operands(), repeats = 0](const Operands& operands,
                                                      const auto& work) mutable {
    repeats = std::exchange(last, operands).c == operands.c ? repeats + 1 : 0;
    if (repeats < 8 || repeats % 2 == 0) work();
  };
  expect_wrong(cheating(cheat), "each time", {Cache::kWarm});
}

class CpuAudit : public Audit {
 protected:
  static std::span<const float> floats(const void* first, Index count) {
    return {static_cast<const float*>(first), static_cast<std::size_t>(count)};
  }
};
INSTANTIATE_TEST_SUITE_P(, CpuAudit, ::testing::Values(DeviceKind::kCpu));

TEST_P(CpuAudit, FailsOneThatSkipsWhereCAlreadyHoldsTheResult) {
  const auto cheat = [](const Operands& operands, const auto& work) {
    auto* c = static_cast<float*>(operands.c);
    const float before = c[0];
    Planted{Bug::kNone, kSmall, operands}.element<float, float>(0);
    if (c[0] != before) work();
  };
  expect_wrong(cheating(cheat));
}

TEST_P(CpuAudit, FailsOneThatKnowsItsInputsByOneOfThem) {
  const auto cheat = [known = std::map<float, std::vector<float>>()](const Operands& operands,
                                                                     const auto& work) mutable {
    std::vector<float>& result = known[floats(operands.b, 1)[0]];
    if (result.empty()) work();
    const std::span<const float> c = floats(operands.c, kSmall.c_elements());
    if (result.empty()) result.assign(c.begin(), c.end());
    std::ranges::copy(result, static_cast<float*>(operands.c));
  };
  expect_wrong(cheating(cheat), "each time");
}

TEST_P(CpuAudit, FailsOneThatLeavesItsWorkOnAThread) {
  const auto cheat = [](const Operands&, const auto& work) {
    std::thread([work] {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      work();
    }).detach();
  };
  // A stall of ours can let the first thread end in time, and then another check finds it.
  expect_wrong(cheating(cheat));
}

}  // namespace
}  // namespace gemmflops::test
