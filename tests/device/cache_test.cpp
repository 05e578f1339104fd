#include <algorithm>

#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"

namespace gemmflops::test {
namespace {

class ColdCache : public OnEachDevice {};
GEMMFLOPS_ON_EACH_DEVICE(ColdCache);

// No run is faster than memory allows, and other work only adds time, so the shortest runs tell.
TEST_P(ColdCache, EachInputComesFromMemory) {
  constexpr Index kBytes = Index{kWalkLines} * kWalkLineWords * sizeof(unsigned);
  const Problem problem{Dtype::kFp32, {}, 256, 256, 256, 1, 1, 1};
  ASSERT_GE(problem.a().bytes(), kBytes);
  const auto size = static_cast<Index>(problem.a().bytes());
  const Buffer memory = device().allocate(3 * size);
  device().set_bytes(memory.get(), 3 * size, 0);
  const Operands operands{memory.get(), memory.get() + size, memory.get() + 2 * size, nullptr};

  for (const void* input : {operands.a, operands.b, operands.c0}) {
    const Launch walk = [input](const Operands&, [[maybe_unused]] void* stream) {
      if constexpr (GEMMFLOPS_CUDA_VERSION != 0) {
        if (on_gpu()) return walk_lines_on_gpu(input, stream);
      }
      walk_lines(input);
    };
    const auto batch = device().batch(problem, walk, {operands}, Replay::kRecorded);
    double cold = INFINITY;
    double warm = INFINITY;
    for (int attempt = 0; attempt < 100; ++attempt) {
      cold = std::min(cold, batch->run(true).seconds);
      warm = std::min(warm, batch->run(false).seconds);
    }
    EXPECT_GT(cold, 1.3 * warm);
  }
}

}  // namespace
}  // namespace gemmflops::test
