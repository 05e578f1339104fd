#include <fmt/ranges.h>

#include "kernels/registry.hpp"
#include "report/result_tables.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

class WhySlow : public ::testing::Test {
 protected:
  /// A plugin's row from a scripted H100, as if it had run this fast at 4096³.
  static Row row_of(std::vector<Grid> grids, double gflops, Dtype dtype = Dtype::kBf16) {
    ScriptedGpu gpu(h100_sxm());
    gpu.always_works = true;
    gpu.grids = std::move(grids);
    gpu.seconds = [gflops](const Problem& problem, bool) { return problem.flop() / gflops / 1e9; };
    Kernel plugin = *find_kernel(all_kernels(), "right", DeviceKind::kCpu);
    plugin.device = DeviceKind::kGpu;
    plugin.is_plugin = true;
    Method method = timed({"right"});
    method.peak_gflops.reset();
    Row row = measure(gpu, case_of({dtype, {}, 8, 8, 8}, method), {plugin}).at(0);
    row.m = row.n = row.k = 4096;
    row.bound = "compute";
    row.plugin_digest = "fnv-1";
    return row;
  }

  static Grid grid_of(std::int64_t blocks, int local_bytes = 0) {
    return {
        "_ZN2my8multiplyILi64EEEvPf", {blocks, 1, 1}, {128, 2, 1}, 96, local_bytes, 49152, 2, 2048};
  }

  static std::string words_for(const Row& row) {
    return fmt::to_string(fmt::join(explain_launch(row), "\n"));
  }
};

TEST_F(WhySlow, SaysHowTheLaunchFillsTheCard) {
  EXPECT_EQ(
      words_for(row_of({grid_of(1024)}, 400e3)),
      "It launches multiply on a grid of 1024x1x1 blocks of 128x2x1 threads, with 96 registers "
      "and 0 bytes of local memory a thread, and 48 KiB of shared memory a block. An SM holds "
      "2 blocks (25% occupancy), which makes 4 waves, the last 88% full.\n"
      "These figures point to no one limit.");
  const Grid copy{"copy", {9, 1, 1}, {32, 1, 1}, 16, 0, 0, 32, 2048};
  const Row two = row_of({copy, grid_of(33, 8)}, 200e3);
  EXPECT_TRUE(two.launches == 2 && two.function == "multiply") << show(two);
  EXPECT_TRUE(contains(words_for(two), "no one limit"));
  EXPECT_EQ(words_for(row_of({}, 400e3)), "");
}

TEST_F(WhySlow, NamesALimitOnlyWhereTheFiguresShowOne) {
  const auto limit = [](const Grid& grid, double gflops, Dtype dtype = Dtype::kBf16) {
    return explain_launch(row_of({grid}, gflops, dtype)).back();
  };
  EXPECT_TRUE(contains(limit(grid_of(1024), 40e3), "plain cores could reach its speed"));
  EXPECT_TRUE(contains(limit(grid_of(1024), 20e3, Dtype::kFp32), "no one limit"));
  // Four SMs' plain cores could not.
  EXPECT_TRUE(contains(limit(grid_of(4), 20e3), "too few blocks: 4 blocks on 132 SMs leave 97%"));
  EXPECT_TRUE(
      contains(limit(grid_of(144), 400e3), "wave quantisation: 144 blocks on 132 SMs leave 45%"));
  EXPECT_TRUE(contains(limit(grid_of(144, 64), 100e3), "limit: local memory"));
  EXPECT_FALSE(contains(limit(grid_of(1024, 64), 750e3), "limit"));

  Row row = row_of({grid_of(1024)}, 40e3);
  row.bound = "memory";
  EXPECT_FALSE(contains(words_for(row), "limit"));
}

TEST_F(WhySlow, TheClosingLinesAreThePluginsAndEndWithACommandToPaste) {
  Row library = row_of({}, 700e3);
  library.plugin_digest.reset();
  Row mine = row_of({grid_of(1024)}, 40e3);
  mine.kernel = "mine[A=1,B=x y]";
  mine.plugin_file = "it's/mine.cu";
  mine.plugin_flags = "-lcublas; -w";
  const std::string text = table_as_text(result_tables(std::vector{library, mine}, {}).back());
  EXPECT_TRUE(text.starts_with("mine[A=1,B=x y] reaches 4% of peak")) << text;
  EXPECT_TRUE(
      text.ends_with("  ncu --set full -k regex:multiply gemmflops --once "
                     "--plugin='it'\\''s/mine.cu' --define A=1 \\\n"
                     "    --define 'B=x y' --plugin-flag=-lcublas --plugin-flag=-w --dtype=bf16 "
                     "--m=4096 --n=4096 \\\n"
                     "    --k=4096\n"))
      << text;
}

}  // namespace
}  // namespace gemmflops::test
